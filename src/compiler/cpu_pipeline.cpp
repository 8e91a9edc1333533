// From a typed kernel to code for the CPU. docs/architecture.md follows a kernel through it.

#include "compiler/pipeline.h"

#include "analysis/convergence.h"
#include "compiler/common_steps.h"
#include "cpu/gangs/assign_gangs.h"
#include "cpu/gangs/exchange_warp_calls.h"
#include "cpu/math/complete_cpu_math.h"
#include "cpu/phases/add_joins.h"
#include "cpu/phases/allow_interruption.h"
#include "cpu/rows/schedule_rows.h"
#include "cpu/tune/choose_layout.h"
#include "cpu/tune/grid_stride.h"
#include "cpu/tune/hoist.h"
#include "cpu/tune/idle_gangs.h"
#include "cpu/tune/interior.h"
#include "cpu/tune/join_blocks.h"
#include "cpu/tune/listed_rows.h"
#include "cpu/tune/prefetch.h"
#include "cpu/tune/rotate_barriers.h"
#include "cpu/tune/streaming.h"
#include "cpu/tune/try_int32.h"
#include "cpu/tune/unison.h"
#include "cpu/vectorize/inner_loops.h"
#include "cpu/vectorize/vectorize.h"
#include "optimize/simplify.h"
#include "optimize/sink_stores.h"
#include "passes/expand_grid_syncs.h"
#include "passes/fix_block_shape.h"

namespace ws::compiler {

using namespace cpu;
using namespace optimize;
using namespace passes;
using analysis::KernelFacts;
using ir::FunctionPtr;
using ir::Stage;
namespace trait = ir::trait;

namespace {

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
                 GangLayout& layout, int max_lanes, bool is_apart) {
  const std::optional<GangLayout> cheaper =
      cheaper_layout(code, facts, layout, max_lanes, is_apart);
  if (!cheaper) return;
  layout = *cheaper;
  const std::string_view choice = layout.lanes > 1 ? "gangs_along_y" : "no_vectors";
  stages.after_text(choice, "");
  stages.note_tuning(choice);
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
                      const Options& options, bool tunes, bool lines_share_rows = false) {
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
    tune("prefetch_listed_rows", prefetch_listed_rows);
    tune("loop_in_unison", loop_in_unison);
    tune("try_int32_first", try_int32_first);
  }
  stages.enter(Stage::Vector);
  for (size_t index = 0; index < phases.size(); ++index) {
    FunctionPtr& phase = phases[index].function;
    phase = stages.after("vectorize", vectorize(*phase, index, layout, convergence,
                                                options.cpu.vector_unit(), lines_share_rows));
  }
}

/// For a kernel that tuning has left with gangs of one thread.
FunctionPtr lower_without_gangs(Stages& stages, FunctionPtr phase, const Options& options,
                                const LaunchFacts& facts) {
  stages.enter(Stage::Phase);
  stages.tune("prefetch_listed_rows", phase, prefetch_listed_rows_in_loops(*phase, facts.is_apart));
  stages.enter(Stage::Vector);
  const FunctionPtr with_vectors =
      vectorize_inner_loops(*phase, facts.is_apart, options.cpu.vector_unit());
  if (with_vectors) stages.note_tuning("vectorize_inner_loops");
  return lower_memory(stages, with_vectors ? *with_vectors : *phase, checks_of(options), true);
}

/// Takes a body of a stretch through the stages that the kernel's phases go through.
void lower_row_body(Stages& stages, FunctionPtr& body, int lanes, const Options& options,
                    bool lines_share_rows) {
  const GangLayout layout = GangLayout::of_warps({lanes, 1, 1}, lanes);
  stages.enter(Stage::Gang);
  body = stages.after("plan_rows", assign_gangs(*body, layout));
  stages.tune("sink_stores", body, sink_stores(*body));
  tune_ranges(stages, body);
  stages.enter(Stage::Phase);
  Phases phases;
  phases.push_back({std::move(body)});
  vectorize_phases(stages, phases, layout, options, true, lines_share_rows);
  body = lower_memory(stages, *phases[0].function, checks_of(options));
}

} // namespace

CpuProgram lower_for_cpu(const TypedCode& kernel, const Options& options, const Launches& launches,
                         Instrumentation* instrumentation) {
  const KernelFacts& facts = kernel.facts;
  GangLayout layout = instrumentation ? GangLayout::of_warps(launches.block)
                                      : usual_layout(launches, facts, options.max_lanes);
  const bool tunes = options.optimize && layout.lanes > 1 && !instrumentation;

  Stages stages(Stage::Thread);
  const auto halves = options.cpu.converts_float16() ? HalfSupport::Conversions : HalfSupport::None;
  FunctionPtr code = prepare(stages, *kernel.function, options.fuse && options.cpu.has_fma(),
                             halves, "cpu", instrumentation);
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
  if (tunes) tune_layout(stages, *code, facts, layout, options.max_lanes, launches.facts.is_apart);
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
        tunes && !vectorizes
            ? lower_without_gangs(stages, std::move(phase.function), options, launches.facts)
            : lower_memory(stages, *phase.function, checks_of(options));

  if (rows) {
    stages.note_tuning("plan_rows");
    stages.check("plan_rows", *rows->planner);
    lower_row_body(stages, rows->whole_gang, rows->lanes, options, rows->lines_share_rows);
    if (rows->partial_gang)
      lower_row_body(stages, rows->partial_gang, rows->partial_lanes, options, false);
  }

  stages.enter(Stage::CpuEntry);
  ScheduledKernel scheduled = rows ? schedule_rows(*rows, *phases[0].function, layout)
                                   : schedule(phases, layout, convergence);
  code = stages.after("schedule", simplify(*scheduled.entry));
  if (const FunctionPtr hoisted = tunes ? hoist_slow_ops(*code) : nullptr)
    stages.tune("hoist_slow_ops", code, simplify(*hoisted));
  scheduled.entry =
      stages.after("allow_interruption", allow_interruption(*code, facts.has(trait::polls)));
  codegen::CpuOptions target = options.cpu;
  target.line_info = options.line_info;
  if (codegen::is_profiled() && target.entry == codegen::cpu_entry_symbol)
    target.entry = "kernel." + kernel.function->name();
  return {layout.of_one_block(), std::move(scheduled), std::move(reports), options.optimize, target,
          stages.tunings()};
}

std::string generate_for_cpu(const CpuProgram& program, codegen::Output output) {
  return generate(output, [&](codegen::Output wanted) {
    return compile_for_cpu(*program.kernel.entry, program.cpu, wanted, program.optimize);
  });
}

} // namespace ws::compiler
