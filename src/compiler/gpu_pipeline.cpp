// From a typed kernel to code for NVIDIA or AMD.

#include "compiler/pipeline.h"

#include "compiler/common_steps.h"
#include "gpu/calling_conventions.h"
#include "gpu/complete_amd_math.h"
#include "gpu/expand_warp_calls.h"
#include "gpu/pin_loops.h"
#include "gpu/progress.h"
#include "gpu/schedule_wavefronts.h"
#include "gpu/tune/assume_layout.h"
#include "gpu/tune/flatten_indices.h"
#include "gpu/tune/guard_loops.h"
#include "gpu/tune/narrow_integers.h"
#include "gpu/tune/step_addresses.h"
#include "gpu/tune/unroll_for_registers.h"
#include "gpu/tune/unroll_in_fours.h"
#include "ir/verifier.h"
#include "optimize/simplify.h"
#include "passes/drop_ops.h"
#include "passes/expand_grid_syncs.h"
#include "passes/fix_block_shape.h"
#include "passes/memory_limits.h"
#include "types/architectures.h"

namespace ws::compiler {

using namespace cpu;
using namespace gpu;
using namespace optimize;
using namespace passes;
using analysis::KernelFacts;
using ir::FunctionPtr;
using ir::Opcode;
using ir::Stage;
namespace trait = ir::trait;

namespace {

bool is_amd(const codegen::GpuOptions& target) {
  return codegen::vendor_of(target.architecture) == codegen::Vendor::Amd;
}

/// Puts what the launch has shown into the code, and into what LLVM is told of it.
void optimize_for_gpu(Stages& stages, FunctionPtr& code, const TypedCode& kernel,
                      const LaunchFacts& facts, codegen::GpuOptions& target) {
  const BlockFit fit = target.block ? BlockFit::Exact : BlockFit::Any;
  optimize_thread(stages, code, kernel, {target.block.value_or(Dim3{}), fit, facts});
  stages.tune("assume_layout", code, assume_layout(*code, kernel.arguments, facts));
  tune_ranges(stages, code, true);
  if (const FunctionPtr guarded = facts.is_small ? guard_loops(*code) : nullptr) {
    stages.tune("guard_loops", code, simplify(*guarded));
    tune_ranges(stages, code, true);
  }
  stages.tune("unroll_for_registers", code, unroll_for_registers(*code));
  if (!is_amd(target)) stages.tune("unroll_in_fours", code, unroll_in_fours(*code));

  for (size_t at = 0; at < kernel.arguments.arrays.size(); ++at)
    if (facts.is_aligned(at)) target.aligned_parameters.push_back(kernel.arguments.arrays[at].word);
  target.has_exclusive_parameters = facts.is_apart && kernel.facts.traits.within(trait::solitary);
  target.is_resident = facts.is_resident;
}

/// The part of their pipeline that both vendors need. It may add parameters.
FunctionPtr lower_memory_and_reports(Stages& stages, FunctionPtr code, const Options& options,
                                     const Addressing& addressing, Reports& reports) {
  if (options.optimize && !options.debug) {
    stages.tune("step_addresses", code, step_addresses(*code));
    stages.tune("flatten_indices", code, flatten_indices(*code, addressing));
  }
  code = lower_memory(stages, *code, options.debug ? checks_of(options) : Checks::None);
  if (options.optimize) stages.tune("narrow_integers", code, narrow_integers(*simplify(*code)));
  code = stages.after("lower_reports", lower_reports(*simplify(*code), reports));
  if (!contains(code->root(), Opcode::GridSync)) return code;
  return stages.after("expand_grid_syncs", expand_grid_syncs(*code, GridWait::OnCounter));
}

FunctionPtr lower_for_amd(Stages& stages, FunctionPtr code, const KernelFacts& facts,
                          const Addressing& addressing, const Options& options,
                          const codegen::GpuOptions& target, Reports& reports) {
  code = stages.after("complete_amd_math", complete_amd_math(*code));
  code = spell_out_waits(stages, std::move(code), facts);
  const Progress progress =
      progress_on_wavefronts(*code, target.block, wavefront_lanes(target.architecture));
  code = stages.after("expand_warp_calls",
                      expand_warp_calls(*code, progress != Progress::NeedsPostedCalls));
  // Again, since a lane's number is made from the block's shape.
  if (target.block) code = stages.after("fix_block_shape", fix_block_shape(*code, *target.block));
  if (progress == Progress::Converges) {
    if (facts.has(trait::polls)) code = stages.after("drop_ops", drop_ops(*code, Opcode::Yield));
    return lower_memory_and_reports(stages, std::move(code), options, addressing, reports);
  }

  const Mailbox mailbox;
  const bool posts = progress == Progress::NeedsPostedCalls;
  if (posts) code = stages.after("post_warp_calls", post_warp_calls(*code, mailbox));
  code = lower_memory_and_reports(stages, std::move(code), options, addressing, reports);
  stages.enter(Stage::WavefrontPhase);
  const Phases phases = into_phases(stages, *code);
  stages.enter(Stage::GpuEntry);
  return stages.after("schedule_wavefronts",
                      simplify(*schedule_wavefronts(phases, posts ? &mailbox : nullptr)));
}

} // namespace

GpuProgram lower_for_gpu(const TypedCode& kernel, const Options& options,
                         codegen::GpuOptions target, const LaunchFacts& facts) {
  target.bounds = options.bounds;
  target.optimize = options.optimize;
  target.line_info = options.line_info;
  target.max_registers = options.max_registers;
  target.flush_subnormals = options.fastmath;

  Stages stages(Stage::Thread);
  FunctionPtr code =
      prepare(stages, *kernel.function, options.fuse, HalfSupport::Arithmetic, target.architecture);
  if (target.block) code = stages.after("fix_block_shape", fix_block_shape(*code, *target.block));
  if (options.optimize) optimize_for_gpu(stages, code, kernel, facts, target);
  const Addressing addressing{facts.is_small, is_amd(target)};
  Reports reports;
  check_memory_limits(*kernel.function, is_amd(target) ? max_local_bytes_on_amd : max_local_bytes);
  if (is_amd(target)) {
    code =
        lower_for_amd(stages, std::move(code), kernel.facts, addressing, options, target, reports);
    stages.enter(Stage::GpuEntry);
    code = stages.after("pin_loops", pin_loops(*code));
  } else {
    code = lower_memory_and_reports(stages, std::move(code), options, addressing, reports);
    ir::verify(*code, Stage::GpuEntry);
  }
  check_parameter_limit(*code, *kernel.function);
  return {std::move(code), std::move(reports), std::move(target), stages.tunings()};
}

GpuProgram lower_function_for_gpu(const TypedCode& function, Options options,
                                  codegen::GpuOptions target, Convention convention) {
  // Its caller passes no memory for reports, or for a grid to meet in.
  if (function.facts.has(trait::reports | trait::waits_for_grid))
    throw std::invalid_argument(
        "a device function that prints or syncs its grid cannot be compiled alone");
  options.line_info |= std::exchange(options.debug, false);
  GpuProgram program = lower_for_gpu(function, options, std::move(target));
  program.kernel = Stages(Stage::GpuEntry)
                       .after("calling_conventions",
                              convention == Convention::C
                                  ? with_c_convention(*program.kernel, find_dtype(function.result))
                                  : with_numba_convention(*program.kernel));
  return program;
}

std::string generate_for_gpu(const GpuProgram& program, codegen::Output output) {
  return generate(output, [&](codegen::Output wanted) {
    return compile_for_gpu(*program.kernel, program.target, wanted);
  });
}

} // namespace ws::compiler
