#pragma once

#include "analysis/argument_use.h"
#include "analysis/kernel_facts.h"
#include "codegen/codegen.h"
#include "cpu/phases/schedule.h"
#include "cpu/watch/instrument.h"
#include "frontend/frontend.h"
#include "types/launch_facts.h"

namespace ws::compiler {

struct Options {
  bool boundscheck = true;
  bool fuse = true;
  bool fastmath = false;
  bool optimize = true; ///< Whether LLVM's optimiser runs.
  bool debug = false;   ///< Whether a GPU checks and reports as the CPU does.
  bool line_info = false;
  int max_registers = 0;
  int max_lanes = warp_size; ///< 1 switches the CPU's vectoriser off.
  LaunchBounds bounds = {};
  codegen::CpuOptions cpu = {};
};

/// A kernel typed for one signature, with its captured names frozen and its calls inlined: one
/// thread's view, the same for every target.
struct TypedCode {
  explicit TypedCode(ir::FunctionPtr inlined, const Signature& signature = {},
                     std::string result = {})
      : function(std::move(inlined)), facts(*function), arguments(*function, signature),
        result(std::move(result)) {}

  ir::FunctionPtr function;
  analysis::KernelFacts facts;
  analysis::ArgumentUse arguments;
  std::string result;          ///< See ir::Module.
  size_t hidden_arguments = 0; ///< The captured device arrays, which follow the others.
  bool has_breakpoint = false; ///< It then runs only as typed again for a debugger.
};

TypedCode type_kernel(const frontend::SourceFunction& kernel, const frontend::Request& request);

/// The launches to compile for. Unless the fit is exact, `block` is only one of their shapes.
struct Launches {
  Dim3 block;
  BlockFit fit = BlockFit::Exact;
  LaunchFacts facts = {};

  std::optional<Dim3> exact_block() const {
    return fit == BlockFit::Exact ? std::optional(block) : std::nullopt;
  }
};

struct CpuProgram {
  cpu::GangLayout layout;
  cpu::ScheduledKernel kernel;
  passes::Reports reports;
  bool optimize;
  codegen::CpuOptions cpu;
  std::vector<std::string> tunings; ///< The tuning passes that fired.
};

CpuProgram lower_for_cpu(const TypedCode& kernel, const Options& options, const Launches& launches,
                         cpu::Instrumentation* instrumentation = nullptr);
std::string generate_for_cpu(const CpuProgram& program, codegen::Output output);

struct GpuProgram {
  ir::FunctionPtr kernel;
  passes::Reports reports;
  codegen::GpuOptions target;
  std::vector<std::string> tunings;
};

GpuProgram lower_for_gpu(const TypedCode& kernel, const Options& options,
                         codegen::GpuOptions target, const LaunchFacts& facts = {});

/// How other code calls a device function. See gpu/calling_conventions.h.
enum class Convention : uint8_t { C, Numba };

GpuProgram lower_function_for_gpu(const TypedCode& function, Options options,
                                  codegen::GpuOptions target, Convention convention);
std::string generate_for_gpu(const GpuProgram& program, codegen::Output output);

} // namespace ws::compiler
