// The whole compiler, top to bottom. docs/architecture.md follows a kernel through it.

#include "compiler/pipeline.h"

#include "analysis/convergence.h"
#include "compiler/stages.h"
#include "cpu/gangs/assign_gangs.h"
#include "cpu/gangs/exchange_warp_calls.h"
#include "cpu/math/complete_cpu_math.h"
#include "cpu/phases/add_joins.h"
#include "cpu/phases/allow_interruption.h"
#include "cpu/rows/schedule_rows.h"
#include "cpu/tune/choose_layout.h"
#include "cpu/tune/grid_stride.h"
#include "cpu/tune/idle_gangs.h"
#include "cpu/tune/interior.h"
#include "cpu/tune/join_blocks.h"
#include "cpu/tune/prefetch.h"
#include "cpu/tune/rotate_barriers.h"
#include "cpu/tune/streaming.h"
#include "cpu/tune/try_int32.h"
#include "cpu/tune/unison.h"
#include "cpu/vectorize/vectorize.h"
#include "gpu/calling_conventions.h"
#include "gpu/complete_amd_math.h"
#include "gpu/expand_warp_calls.h"
#include "gpu/pin_loops.h"
#include "gpu/progress.h"
#include "gpu/schedule_wavefronts.h"
#include "ir/verifier.h"
#include "optimize/assume_launch_facts.h"
#include "optimize/forward_loads.h"
#include "optimize/refine_ranges.h"
#include "optimize/simplify.h"
#include "optimize/sink_stores.h"
#include "optimize/unroll_loops.h"
#include "passes/drop_ops.h"
#include "passes/expand_atomics.h"
#include "passes/expand_barrier_counts.h"
#include "passes/expand_grid_syncs.h"
#include "passes/fix_block_shape.h"
#include "passes/fuse_multiply_add.h"
#include "passes/inline_calls.h"
#include "passes/local_atomics.h"
#include "passes/lower_accesses.h"
#include "passes/memory_limits.h"
#include "passes/resolve_libdevice.h"
#include "passes/settle_local_layout.h"
#include "passes/widen_halves.h"
#include "passes/yield_when_polling.h"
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

FunctionPtr prepare(Stages& stages, const ir::Function& kernel, bool fuse, HalfSupport halves,
                    const std::string& architecture, Instrumentation* instrumentation = nullptr) {
  FunctionPtr code = fuse ? stages.after("fuse_multiply_add", fuse_multiply_add(kernel))
                          : stages.after("simplify", simplify(kernel));
  if (instrumentation) code = stages.after("instrument", instrument(*code, *instrumentation));
  else if (contains(code->root(), Opcode::ClaimStorage))
    code = stages.after("drop_ops", simplify(*drop_ops(*code, Opcode::ClaimStorage)));
  if (contains(code->root(), Opcode::Libdevice))
    code = stages.after("resolve_libdevice", simplify(*resolve_libdevice(*code, architecture)));
  return stages.after("widen_halves", widen_halves(*code, halves));
}

/// What every target gains from. It must not run on a kernel that is being watched. If it unrolls a
/// loop, it returns the shorter code from before.
FunctionPtr optimize_thread(Stages& stages, FunctionPtr& code, const TypedCode& kernel,
                            const Launches& launches) {
  const auto run = [&](std::string_view pass, const FunctionPtr& result) {
    if (result) stages.tune(pass, code, simplify(*result));
  };
  run("assume_launch_facts",
      assume_launch_facts(*code, kernel.arguments, launches.facts, launches.exact_block()));
  if (kernel.facts.has(trait::polls)) return nullptr;
  const FunctionPtr unrolled = unroll_loops(*code);
  FunctionPtr rolled = unrolled ? std::exchange(code, nullptr) : nullptr;
  run("unroll_loops", unrolled);
  run("forward_loads", forward_loads(*code, launches.facts.is_apart));
  return rolled;
}

/// For targets on which threads have to take turns, and cannot count at a barrier.
FunctionPtr spell_out_waits(Stages& stages, FunctionPtr code, const KernelFacts& facts) {
  if (facts.has(trait::sees_block))
    code = stages.after("expand_barrier_counts", expand_barrier_counts(*code));
  if (facts.has(trait::polls)) code = stages.after("yield_when_polling", yield_when_polling(*code));
  return code;
}

Phases into_phases(Stages& stages, const ir::Function& kernel) {
  Phases phases = split_into_phases(kernel);
  for (Phase& phase : phases)
    phase.function = stages.after("split_into_phases", simplify(*phase.function));
  return phases;
}

Checks checks_of(const Options& options) {
  return options.boundscheck ? Checks::All : Checks::NoIndices;
}

FunctionPtr lower_memory(Stages& stages, const ir::Function& function, Checks checks,
                         bool is_wrapping_rare = false) {
  FunctionPtr code =
      stages.after("lower_accesses", lower_accesses(function, checks, is_wrapping_rare));
  if (!contains(code->root(), Opcode::Atomic)) return code;
  return stages.after("expand_atomics", expand_atomics(*code));
}

// The CPU.

GangLayout usual_layout(const Launches& launches, const KernelFacts& facts, int max_lanes) {
  return launches.fit == BlockFit::Exact
             ? GangLayout::choose(launches.block, facts.has(trait::sees_warp), max_lanes)
             : GangLayout::for_many_blocks(launches.fit, max_lanes);
}

/// It may join blocks, which changes the layout.
void tune_loops(Stages& stages, FunctionPtr& code, const KernelFacts& facts, GangLayout& layout) {
  stages.tune("rotate_barriers", code, rotate_barriers(*code));
  stages.tune("mark_final_stores", code, mark_final_stores(*code, facts));
  if (!facts.strides_over_grid) return;
  if (layout.fit == BlockFit::Exact)
    stages.tune("join_blocks", code, join_blocks(*code, facts, layout));
  if (const FunctionPtr stepped = step_grid_stride_loops(*code))
    stages.tune("step_grid_stride_loops", code, simplify(*stepped));
}

void tune_layout(Stages& stages, const ir::Function& code, const KernelFacts& facts,
                 GangLayout& layout, int max_lanes) {
  const std::optional<GangLayout> cheaper = cheaper_layout(code, facts, layout, max_lanes);
  if (!cheaper) return;
  layout = *cheaper;
  const std::string_view choice = layout.is_along_y ? "gangs_along_y" : "no_vectors";
  stages.after_text(choice, "");
  stages.note_tuning(choice);
}

void tune_ranges(Stages& stages, FunctionPtr& code) {
  if (const FunctionPtr refined = refine_ranges(*code))
    stages.tune("refine_ranges", code, simplify(*refined));
}

void tune_phase(Stages& stages, Phase& phase, const GangLayout& layout,
                const BlockConvergence& convergence) {
  if (convergence.is_lockstep && skip_idle_gangs(phase, layout, convergence.uniform_slots)) {
    stages.check("skip_idle_gangs", *phase.busy_gangs);
    stages.note_tuning("skip_idle_gangs");
  }
  if (add_interior_path(phase, convergence.uniform_slots)) {
    stages.check("add_interior_path", *phase.interior_test);
    stages.check("add_interior_path", *phase.function);
    stages.note_tuning("add_interior_path");
  }
}

void vectorize_phases(Stages& stages, Phases& phases, const GangLayout& layout,
                      const Options& options, bool tunes) {
  GangConvergence convergence(phases, layout.lanes);
  const auto tune = [&](std::string_view name, const auto& pass) {
    bool has_changed = false;
    for (size_t index = 0; index < phases.size(); ++index)
      if (const FunctionPtr result = pass(*phases[index].function, convergence.phases[index])) {
        stages.tune(name, phases[index].function, simplify(*result));
        has_changed = true;
      }
    if (has_changed) convergence = GangConvergence(phases, layout.lanes);
  };
  if (tunes) {
    tune("loop_in_unison", loop_in_unison);
    tune("try_int32_first", try_int32_first);
  }
  stages.enter(Stage::Vector);
  for (size_t index = 0; index < phases.size(); ++index) {
    FunctionPtr& phase = phases[index].function;
    phase = stages.after("vectorize",
                         vectorize(*phase, index, layout, convergence, options.cpu.vector_unit()));
  }
}

/// Takes a body of a stretch through the stages that the kernel's phases go through.
void lower_row_body(Stages& stages, FunctionPtr& body, int lanes, const Options& options) {
  const GangLayout layout = GangLayout::of_warps({lanes, 1, 1}, lanes);
  stages.enter(Stage::Gang);
  body = stages.after("plan_rows", assign_gangs(*body, layout));
  stages.tune("sink_stores", body, sink_stores(*body));
  tune_ranges(stages, body);
  stages.enter(Stage::Phase);
  Phases phases;
  phases.push_back({std::move(body)});
  vectorize_phases(stages, phases, layout, options, true);
  body = lower_memory(stages, *phases[0].function, checks_of(options));
}

// GPUs.

/// The part of their pipeline that both vendors need. It may add parameters.
FunctionPtr lower_memory_and_reports(Stages& stages, const ir::Function& kernel,
                                     const Options& options, Reports& reports) {
  FunctionPtr code =
      lower_memory(stages, kernel, options.debug ? checks_of(options) : Checks::None);
  code = stages.after("lower_reports", lower_reports(*simplify(*code), reports));
  if (!contains(code->root(), Opcode::GridSync)) return code;
  return stages.after("expand_grid_syncs", expand_grid_syncs(*code, GridWait::OnCounter));
}

FunctionPtr lower_for_amd(Stages& stages, FunctionPtr code, const KernelFacts& facts,
                          const Options& options, const codegen::GpuOptions& target,
                          Reports& reports) {
  code = stages.after("complete_amd_math", complete_amd_math(*code));
  code = spell_out_waits(stages, std::move(code), facts);
  const Progress progress =
      progress_on_wavefronts(*code, target.block, wavefront_lanes(target.architecture));
  code = stages.after("expand_warp_calls", expand_warp_calls(*code));
  // Again, since a lane's number is made from the block's shape.
  if (target.block) code = stages.after("fix_block_shape", fix_block_shape(*code, *target.block));
  if (progress == Progress::Converges) {
    if (facts.has(trait::polls)) code = stages.after("drop_ops", drop_ops(*code, Opcode::Yield));
    return lower_memory_and_reports(stages, *code, options, reports);
  }

  const Mailbox mailbox;
  const bool posts = progress == Progress::NeedsPostedCalls;
  if (posts) code = stages.after("post_warp_calls", post_warp_calls(*code, mailbox));
  code = lower_memory_and_reports(stages, *code, options, reports);
  stages.enter(Stage::WavefrontPhase);
  const Phases phases = into_phases(stages, *code);
  stages.enter(Stage::GpuEntry);
  return stages.after("schedule_wavefronts",
                      simplify(*schedule_wavefronts(phases, posts ? &mailbox : nullptr)));
}

template <typename Compile> std::string generate(codegen::Output output, const Compile& compile) {
  Stages stages(Stage::Source);
  if (Stages::is_dump_wanted())
    stages.after_text("LLVM's optimiser", compile(codegen::Output::Llvm));
  std::string code = compile(output);
  stages.after_text("LLVM's optimiser and code generator", "");
  return code;
}

} // namespace

TypedCode type_kernel(const frontend::SourceFunction& kernel, const frontend::Request& request) {
  Stages stages(Stage::Source);
  const ir::Module module = frontend::lower_kernel(kernel, request);
  for (const FunctionPtr& callee : module.callees) stages.check("frontend", *callee);
  stages.check("frontend", *module.kernel);

  stages.enter(Stage::Thread);
  FunctionPtr code = stages.after("inline_calls", inline_calls(*module.kernel));
  code = stages.after("simplify", simplify(*code));
  if (const FunctionPtr settled = settle_local_layout(*code))
    code = stages.after("settle_local_layout", simplify(*settled));
  check_memory_limits(*code, max_local_bytes);
  refuse_local_atomics(*code);
  return TypedCode(std::move(code), request.is_function ? Signature{} : request.signature,
                   module.result);
}

CpuProgram lower_for_cpu(const TypedCode& kernel, const Options& options, const Launches& launches,
                         Instrumentation* instrumentation) {
  const KernelFacts& facts = kernel.facts;
  GangLayout layout = instrumentation ? GangLayout::of_warps(launches.block)
                                      : usual_layout(launches, facts, options.max_lanes);
  const bool tunes = options.optimize && layout.lanes > 1 && !instrumentation;

  Stages stages(Stage::Thread);
  FunctionPtr code = prepare(stages, *kernel.function, options.fuse && options.cpu.has_fma(),
                             HalfSupport::Conversions, "cpu", instrumentation);
  const bool optimizes = options.optimize && !instrumentation;
  const FunctionPtr rolled = optimizes ? optimize_thread(stages, code, kernel, launches) : nullptr;
  code = stages.after("complete_cpu_math", complete_cpu_math(*code, options.cpu.has_fma()));
  Reports reports;
  if (facts.has(trait::reports))
    code = stages.after("lower_reports", lower_reports(*code, reports));
  if (tunes) tune_loops(stages, code, facts, layout);
  if (facts.has(trait::waits_for_grid))
    code = stages.after("expand_grid_syncs", expand_grid_syncs(*code, GridWait::OnHost));
  if (launches.fit == BlockFit::Exact)
    code = stages.after("fix_block_shape", fix_block_shape(*code, layout.block));
  code = spell_out_waits(stages, std::move(code), facts);
  if (tunes) tune_layout(stages, *code, facts, layout, options.max_lanes);
  const bool vectorizes = layout.lanes > 1;
  std::optional<Rows> rows = tunes ? plan_rows(*code, facts, layout, options.max_lanes,
                                               options.cpu.vector_unit().register_bytes)
                                   : std::nullopt;
  if (rows) layout = layout.by_lines();
  else if (tunes)
    stages.tune("prefetch_for_later_blocks", code, prefetch_for_later_blocks(*code, layout));
  // Few threads are left for the blocks' own gangs, so their code had better be short.
  if (rows && rolled) {
    code = stages.after("complete_cpu_math", complete_cpu_math(*rolled, options.cpu.has_fma()));
    if (launches.fit == BlockFit::Exact)
      code = stages.after("fix_block_shape", fix_block_shape(*code, layout.block));
  }
  if (optimizes) tune_ranges(stages, code);

  stages.enter(Stage::Gang);
  code = stages.after("assign_gangs", simplify(*assign_gangs(*code, layout)));
  if (facts.has(trait::sees_warp) &&
      !(vectorizes && analysis::warp_calls_converge(*code, layout.lanes)))
    code = stages.after("exchange_warp_calls", simplify(*exchange_warp_calls(*code, layout)));

  stages.tune("add_joins", code, add_joins(*code));

  stages.enter(Stage::Phase);
  Phases phases = into_phases(stages, *code);
  const BlockConvergence convergence(phases);
  if (tunes && vectorizes && !rows)
    for (Phase& phase : phases) tune_phase(stages, phase, layout, convergence);

  if (vectorizes) vectorize_phases(stages, phases, layout, options, tunes);
  stages.enter(Stage::Vector);
  for (Phase& phase : phases)
    phase.function =
        lower_memory(stages, *phase.function, checks_of(options), tunes && !vectorizes);

  if (rows) {
    stages.note_tuning("plan_rows");
    stages.check("plan_rows", *rows->planner);
    lower_row_body(stages, rows->whole_gang, rows->lanes, options);
    if (rows->partial_gang)
      lower_row_body(stages, rows->partial_gang, rows->partial_lanes, options);
  }

  stages.enter(Stage::CpuEntry);
  ScheduledKernel scheduled = rows ? schedule_rows(*rows, *phases[0].function, layout)
                                   : schedule(phases, layout, convergence);
  code = stages.after("schedule", simplify(*scheduled.entry));
  scheduled.entry =
      stages.after("allow_interruption", allow_interruption(*code, facts.has(trait::polls)));
  return {layout.of_one_block(), std::move(scheduled), std::move(reports),
          options.optimize,      options.cpu,          stages.tunings()};
}

std::string generate_for_cpu(const CpuProgram& program, codegen::Output output) {
  return generate(output, [&](codegen::Output wanted) {
    return compile_for_cpu(*program.kernel.entry, program.cpu, wanted, program.optimize);
  });
}

GpuProgram lower_for_gpu(const TypedCode& kernel, const Options& options,
                         codegen::GpuOptions target) {
  target.optimize = options.optimize;
  target.line_info = options.line_info;
  target.max_registers = options.max_registers;
  target.flush_subnormals = options.fastmath;

  Stages stages(Stage::Thread);
  FunctionPtr code =
      prepare(stages, *kernel.function, options.fuse, HalfSupport::Arithmetic, target.architecture);
  if (target.block) code = stages.after("fix_block_shape", fix_block_shape(*code, *target.block));
  Reports reports;
  if (codegen::vendor_of(target.architecture) == codegen::Vendor::Amd) {
    check_memory_limits(*kernel.function, max_local_bytes_on_amd);
    code = lower_for_amd(stages, std::move(code), kernel.facts, options, target, reports);
    stages.enter(Stage::GpuEntry);
    code = stages.after("pin_loops", pin_loops(*code));
  } else {
    code = lower_memory_and_reports(stages, *code, options, reports);
    ir::verify(*code, Stage::GpuEntry);
  }
  check_parameter_limit(*code, *kernel.function);
  return {std::move(code), std::move(reports), std::move(target)};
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
