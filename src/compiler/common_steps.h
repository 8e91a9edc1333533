// The steps that the pipelines for the CPU and for GPUs have in common.
#pragma once

#include "compiler/pipeline.h"
#include "compiler/stages.h"
#include "cpu/phases/split_into_phases.h"
#include "passes/lower_accesses.h"
#include "passes/widen_halves.h"

namespace ws::compiler {

ir::FunctionPtr prepare(Stages& stages, const ir::Function& kernel, bool fuse,
                        passes::HalfSupport halves, const std::string& architecture,
                        cpu::Instrumentation* instrumentation = nullptr);

/// What every target gains from. It must not run on a kernel that is being watched. If it unrolls a
/// loop, it returns the shorter code from before.
ir::FunctionPtr optimize_thread(Stages& stages, ir::FunctionPtr& code, const TypedCode& kernel,
                                const Launches& launches);

void tune_ranges(Stages& stages, ir::FunctionPtr& code, bool keeps_all = false);

/// For targets on which threads have to take turns, and cannot count at a barrier.
ir::FunctionPtr spell_out_waits(Stages& stages, ir::FunctionPtr code,
                                const analysis::KernelFacts& facts);

cpu::Phases into_phases(Stages& stages, const ir::Function& kernel);

passes::Checks checks_of(const Options& options);

ir::FunctionPtr lower_memory(Stages& stages, const ir::Function& function, passes::Checks checks,
                             bool is_wrapping_rare = false);

/// Runs LLVM by way of `compile`, and dumps its IR if that is wanted.
std::string generate(codegen::Output output,
                     const std::function<std::string(codegen::Output)>& compile);

} // namespace ws::compiler
