#pragma once

#include "abi/report_site.h"
#include "abi/thread_order.h"

namespace ws::loader {

/// A kernel compiled for one architecture, with all that a launch needs to know.
struct KernelModule {
  std::string architecture = "cpu";
  std::string cpu_features = {}; ///< What the CPU's code needs, separated by commas; or a level.
  std::string entry = {};
  std::string code = {};
  ThreadOrder layout = {};
  int64_t scratch_bytes = 0;
  bool takes_report_memory = false;
  bool is_cooperative = false; ///< Its blocks wait for each other, so all must run at once.
  std::vector<ReportSite> prints = {};
  std::vector<ReportSite> faults = {};
};

/// Modules are stored in object files and exported JAX functions, so every version must stay
/// readable.
inline constexpr int64_t module_format_version = 1;

std::string write_module(const KernelModule& module);
/// Throws std::invalid_argument if the bytes are no module, or one of a later version.
KernelModule read_module(std::string_view bytes);

/// Ends the bytes as a module ends.
std::string with_checksum(std::string bytes);

/// For the disk cache: the same, after a line with this process's numbers for the exceptions.
std::string write_with_exceptions(const KernelModule& module);
KernelModule read_with_exceptions(std::string_view bytes);

} // namespace ws::loader
