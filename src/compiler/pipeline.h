#pragma once

#include "codegen/codegen.h"
#include "frontend/frontend.h"
#include "passes/schedule.h"

namespace ws::compiler {

struct Options {
  bool boundscheck = true;
  bool fuse = true;
  int max_lanes = warp_size; ///< 1 switches the CPU's vectoriser off.
};

/// A kernel typed for one signature, with its captured names frozen: one thread's view, the same
/// for every target.
ir::FunctionPtr specialize(const frontend::SourceFunction& kernel, const Signature& signature);

struct CpuProgram {
  passes::GangLayout layout;
  passes::ScheduledKernel kernel;
};

CpuProgram lower_for_cpu(const ir::Function& kernel, const Options& options, const Dim3& block);
std::string generate_for_cpu(const CpuProgram& program, codegen::Output output);

codegen::GpuCode compile_for_gpu(const ir::Function& kernel, const Options& options,
                                 const codegen::GpuOptions& target);

} // namespace ws::compiler
