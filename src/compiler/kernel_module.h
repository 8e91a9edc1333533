#pragma once

#include "compiler/pipeline.h"

namespace ws::compiler {

/// A kernel compiled for one architecture and block shape, with all that a launch needs to know.
struct KernelModule {
  std::string architecture = "cpu";
  std::string cpu_features = {}; ///< What the CPU's code needs, separated by commas.
  std::string entry = {};
  std::string code = {};
  passes::GangLayout layout = {};
  int64_t scratch_bytes = 0;
  bool takes_report_memory = false;
  bool is_cooperative = false; ///< Its blocks wait for each other, so all must run at once.
  std::vector<passes::ReportSite> prints = {};
  std::vector<passes::ReportSite> faults = {};
};

/// `architecture` is "cpu" or a device's own.
KernelModule build_module(const ir::Function& kernel, const Options& options, const Blocks& blocks,
 const std::string& architecture, const std::string& libdevice_path = "");

/// For the CPU, with the events that `instrumentation` asks for, and with every check.
KernelModule build_watched_module(const ir::Function& kernel, Options options, const Dim3& block,
                                  passes::Instrumentation& instrumentation);

/// Modules are stored inside exported JAX functions, so every version must stay readable.
inline constexpr int64_t module_format_version = 1;

std::string write_module(const KernelModule& module);
/// Throws std::invalid_argument if the bytes are no module, or one of a later version.
KernelModule read_module(std::string_view bytes);

} // namespace ws::compiler
