#pragma once

#include "codegen/codegen.h"
#include "frontend/frontend.h"
#include "passes/schedule.h"
#include "passes/watch/instrument.h"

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
  codegen::CpuOptions cpu = {};
};

/// A kernel typed for one signature, with its captured names frozen and its calls inlined: one
/// thread's view, the same for every target.
ir::Module specialize(const frontend::SourceFunction& kernel, const frontend::Request& request);

/// The block shapes to compile for. Unless the fit is exact, `shape` is only one of them.
struct Blocks {
  Dim3 shape;
  BlockFit fit = BlockFit::Exact;
};

/// How many threads its collectives are for. If it has any, it needs an exact fit.
std::optional<int64_t> needed_threads(const ir::Function& kernel);

struct CpuProgram {
  passes::GangLayout layout;
  passes::ScheduledKernel kernel;
  passes::Reports reports;
  bool optimize;
  codegen::CpuOptions cpu;
};

CpuProgram lower_for_cpu(const ir::Function& kernel, const Options& options, const Blocks& blocks,
                         passes::Instrumentation* instrumentation = nullptr);
std::string generate_for_cpu(const CpuProgram& program, codegen::Output output);

struct GpuProgram {
  ir::FunctionPtr kernel;
  passes::Reports reports;
  codegen::GpuOptions target;
};

GpuProgram lower_for_gpu(const ir::Function& kernel, const Options& options,
                         codegen::GpuOptions target);
std::string generate_for_gpu(const GpuProgram& program, codegen::Output output);

} // namespace ws::compiler
