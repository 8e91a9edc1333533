// The whole compiler, top to bottom.

#include "compiler/pipeline.h"

#include "compiler/stages.h"
#include "ir/warps.h"
#include "passes/allow_interruption.h"
#include "passes/assign_gangs.h"
#include "passes/exchange_warp_calls.h"
#include "passes/expand_atomics.h"
#include "passes/expand_barrier_counts.h"
#include "passes/expand_grid_syncs.h"
#include "passes/expand_warp_calls.h"
#include "passes/fix_block_shape.h"
#include "passes/fuse_multiply_add.h"
#include "passes/inline_calls.h"
#include "passes/local_atomics.h"
#include "passes/lower_accesses.h"
#include "passes/math/complete_amd_math.h"
#include "passes/math/complete_cpu_math.h"
#include "passes/memory_limits.h"
#include "passes/resolve_libdevice.h"
#include "passes/simplify.h"
#include "passes/tune/cost.h"
#include "passes/tune/grid_stride.h"
#include "passes/tune/idle_gangs.h"
#include "passes/tune/interior.h"
#include "passes/tune/join_blocks.h"
#include "passes/tune/rotate_barriers.h"
#include "passes/tune/streaming.h"
#include "passes/vectorize/vectorize.h"
#include "passes/wavefronts/pin_loops.h"
#include "passes/wavefronts/progress.h"
#include "passes/wavefronts/schedule_wavefronts.h"
#include "passes/widen_halves.h"
#include "passes/yield_when_polling.h"
#include "types/architectures.h"

namespace ws::compiler {

using namespace passes;
using ir::FunctionPtr;

namespace {

FunctionPtr prepare(Stages& stages, const ir::Function& kernel, bool fuse, HalfSupport halves,
                    const std::string& architecture, Instrumentation* instrumentation = nullptr) {
  FunctionPtr code =
      fuse ? stages.after("fuse_multiply_add", fuse_multiply_add(kernel)) : simplify(kernel);
  if (instrumentation) code = stages.after("instrument", instrument(*code, *instrumentation));
  else if (contains(code->root(), ir::Opcode::ClaimStorage))
    code = stages.after("drop_storage_claims", simplify(*drop_storage_claims(*code)));
  if (contains(code->root(), ir::Opcode::Libdevice))
    code = stages.after("resolve_libdevice", simplify(*resolve_libdevice(*code, architecture)));
  return stages.after("widen_halves", widen_halves(*code, halves));
}

Checks checks_of(const Options& options) {
  return options.boundscheck ? Checks::All : Checks::NoIndices;
}

FunctionPtr lower_memory(Stages& stages, const ir::Function& function, Checks checks,
                         bool is_wrapping_rare = false) {
  FunctionPtr code =
      stages.after("lower_accesses", lower_accesses(function, checks, is_wrapping_rare));
  if (!contains(code->root(), ir::Opcode::Atomic)) return code;
  return stages.after("expand_atomics", expand_atomics(*code));
}

GangLayout usual_layout(const Blocks& blocks, bool has_warp_ops, int max_lanes) {
  return blocks.fit == BlockFit::Exact ? GangLayout::choose(blocks.shape, has_warp_ops, max_lanes)
                                       : GangLayout::for_many_blocks(blocks.fit, max_lanes);
}

/// It may join blocks, which changes the layout.
FunctionPtr tune_loops(Stages& stages, FunctionPtr code, GangLayout& layout) {
  if (contains(code->root(), ir::Opcode::Barrier))
    code = stages.after("rotate_barriers", rotate_barriers(*code));
  mark_final_stores(*code);
  if (!has_grid_stride_loop(*code)) return code;
  if (const int count = layout.fit == BlockFit::Exact ? joinable_blocks(*code, layout.block) : 1;
      count > 1) {
    code = stages.after("join_blocks", join_blocks(*code, layout.block, count));
    layout = layout.joined(count);
  }
  return stages.after("step_grid_stride_loops", simplify(*step_grid_stride_loops(*code)));
}

void tune_phases(Phases& phases, const GangLayout& layout, const BlockConvergence& convergence) {
  for (Phase& phase : phases) {
    if (convergence.is_lockstep) skip_idle_gangs(phase, layout, convergence.uniform_slots);
    add_interior_path(phase, convergence.uniform_slots);
  }
}

Phases into_phases(Stages& stages, const ir::Function& kernel) {
  Phases phases = split_into_phases(kernel);
  for (Phase& phase : phases)
    phase.function = stages.after("split_into_phases", simplify(*phase.function));
  return phases;
}

void vectorize_phases(Stages& stages, Phases& phases, const GangLayout& layout) {
  const GangConvergence convergence(phases, layout.lanes);
  for (size_t index = 0; index < phases.size(); ++index) {
    FunctionPtr& phase = phases[index].function;
    phase = stages.after("vectorize", vectorize(*phase, index, layout, convergence));
  }
}

/// The part of the GPUs' pipeline that both vendors need. It may add parameters.
FunctionPtr lower_memory_and_reports(Stages& stages, const ir::Function& kernel,
                                     const Options& options, Reports& reports) {
  FunctionPtr code =
      simplify(*lower_memory(stages, kernel, options.debug ? checks_of(options) : Checks::None));
  code = stages.after("lower_reports", lower_reports(*code, reports));
  if (!contains(kernel.root(), ir::Opcode::GridSync)) return code;
  return stages.after("expand_grid_syncs", expand_grid_syncs(*code, GridWait::OnCounter));
}

FunctionPtr lower_for_amd(Stages& stages, FunctionPtr code, const Options& options,
                          const codegen::GpuOptions& target, Reports& reports) {
  code = stages.after("complete_amd_math", complete_amd_math(*code));
  code = stages.after("expand_barrier_counts", expand_barrier_counts(*code));
  code = stages.after("yield_when_polling", yield_when_polling(*code));
  const Progress progress =
      progress_on_wavefronts(*code, target.block, wavefront_lanes(target.architecture));
  code = stages.after("expand_warp_calls", expand_warp_calls(*code));
  if (target.block) code = fix_block_shape(*code, *target.block);
  if (progress == Progress::Converges)
    return lower_memory_and_reports(stages, *drop_warp_waits(*code), options, reports);

  const Mailbox mailbox;
  const bool posts = progress == Progress::NeedsPostedCalls;
  if (posts) code = stages.after("post_warp_calls", post_warp_calls(*code, mailbox));
  const Phases phases =
      into_phases(stages, *lower_memory_and_reports(stages, *code, options, reports));
  return stages.after("schedule_wavefronts",
                      simplify(*schedule_wavefronts(phases, posts ? &mailbox : nullptr)));
}

template <typename Compile> std::string generate(codegen::Output output, const Compile& compile) {
  Stages stages;
  if (stages.is_dumping()) stages.after_text("LLVM's optimiser", compile(codegen::Output::Llvm));
  std::string code = compile(output);
  stages.after_text("LLVM's optimiser and code generator", "");
  return code;
}

} // namespace

ir::Module specialize(const frontend::SourceFunction& kernel, const frontend::Request& request) {
  Stages stages;
  ir::Module module = frontend::lower_kernel(kernel, request);
  for (FunctionPtr& callee : module.callees) callee = stages.after("frontend", std::move(callee));
  FunctionPtr code = stages.after("frontend", std::move(module.kernel));
  code = stages.after("inline_calls", inline_calls(*code));
  code = stages.after("simplify", simplify(*code));
  check_memory_limits(*code, max_local_bytes);
  refuse_local_atomics(*code);
  return {std::move(code), {}, module.result};
}

std::optional<int64_t> needed_threads(const ir::Function& kernel) {
  std::optional<int64_t> threads;
  walk(kernel.root(), [&](const ir::Op& op) {
    if (op.opcode == ir::Opcode::Check && op.imm<FaultKind>() == FaultKind::BlockSize)
      threads = static_cast<int64_t>(op.operands.back()->integer());
  });
  return threads;
}

CpuProgram lower_for_cpu(const ir::Function& kernel, const Options& options, const Blocks& blocks,
                         Instrumentation* instrumentation) {
  Stages stages;
  const auto has = [&](ir::Opcode opcode) { return contains(kernel.root(), opcode); };
  const bool has_warp_ops = contains_if(kernel.root(), ir::is_warp_op);
  const bool is_exact = blocks.fit == BlockFit::Exact;
  GangLayout layout = instrumentation ? GangLayout::of_warps(blocks.shape)
                                      : usual_layout(blocks, has_warp_ops, options.max_lanes);
  const bool tunes = options.optimize && layout.lanes > 1 && !instrumentation;

  FunctionPtr code = prepare(stages, kernel, options.fuse && options.cpu.has_fma(),
                             HalfSupport::Conversions, "cpu", instrumentation);
  code = stages.after("complete_cpu_math", complete_cpu_math(*code, options.cpu.has_fma()));
  Reports reports;
  code = stages.after("lower_reports", lower_reports(*code, reports));
  if (tunes) code = tune_loops(stages, std::move(code), layout);
  if (has(ir::Opcode::GridSync))
    code = stages.after("expand_grid_syncs", expand_grid_syncs(*code, GridWait::OnHost));
  if (is_exact) code = stages.after("fix_block_shape", fix_block_shape(*code, layout.block));
  if (has(ir::Opcode::BarrierCount))
    code = stages.after("expand_barrier_counts", expand_barrier_counts(*code));
  code = stages.after("yield_when_polling", yield_when_polling(*code));
  if (tunes && is_exact && !has_warp_ops)
    layout = cheapest_layout(*code, layout, options.max_lanes);
  const bool vectorizes = layout.lanes > 1;
  if (tunes && vectorizes && layout.row_length < volume(layout.block))
    code = stages.after("prefetch_for_later_blocks", prefetch_for_later_blocks(*code, layout));
  code = stages.after("assign_gangs", simplify(*assign_gangs(*code, layout)));
  if (has_warp_ops && !(vectorizes && warp_calls_converge(*code, layout.lanes)))
    code = stages.after("exchange_warp_calls", simplify(*exchange_warp_calls(*code, layout)));

  Phases phases = into_phases(stages, *code);
  const BlockConvergence convergence(phases);
  if (tunes && vectorizes) tune_phases(phases, layout, convergence);
  if (vectorizes) vectorize_phases(stages, phases, layout);
  for (Phase& phase : phases)
    phase.function =
        lower_memory(stages, *phase.function, checks_of(options), tunes && !vectorizes);

  ScheduledKernel scheduled = schedule(phases, layout, convergence);
  code = stages.after("schedule", simplify(*scheduled.entry));
  scheduled.entry = stages.after("allow_interruption", allow_interruption(*code, polls(kernel)));
  return {layout.of_one_block(), std::move(scheduled), std::move(reports), options.optimize,
          options.cpu};
}

std::string generate_for_cpu(const CpuProgram& program, codegen::Output output) {
  return generate(output, [&](codegen::Output wanted) {
    return compile_for_cpu(*program.kernel.entry, program.cpu, wanted, program.optimize);
  });
}

GpuProgram lower_for_gpu(const ir::Function& kernel, const Options& options,
                         codegen::GpuOptions target) {
  target.optimize = options.optimize;
  target.line_info = options.line_info;
  target.max_registers = options.max_registers;
  target.flush_subnormals = options.fastmath;
  Stages stages;
  FunctionPtr code =
      prepare(stages, kernel, options.fuse, HalfSupport::Arithmetic, target.architecture);
  if (target.block) code = stages.after("fix_block_shape", fix_block_shape(*code, *target.block));
  Reports reports;
  if (codegen::vendor_of(target.architecture) == codegen::Vendor::Amd) {
    check_memory_limits(kernel, max_local_bytes_on_amd);
    code = lower_for_amd(stages, std::move(code), options, target, reports);
    code = stages.after("pin_loops", pin_loops(*code));
  } else {
    code = lower_memory_and_reports(stages, *code, options, reports);
  }
  check_parameter_limit(*code, kernel);
  return {std::move(code), std::move(reports), std::move(target)};
}

std::string generate_for_gpu(const GpuProgram& program, codegen::Output output) {
  return generate(output, [&](codegen::Output wanted) {
    return compile_for_gpu(*program.kernel, program.target, wanted);
  });
}

} // namespace ws::compiler
