#include "pass_table.h"

#include "cpu/gangs/assign_gangs.h"
#include "cpu/gangs/exchange_warp_calls.h"
#include "cpu/math/complete_cpu_math.h"
#include "cpu/phases/add_joins.h"
#include "cpu/phases/allow_interruption.h"
#include "cpu/phases/schedule.h"
#include "cpu/rows/rows.h"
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
#include "cpu/watch/instrument.h"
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
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/rewriter.h"
#include "ir/verifier.h"
#include "optimize/assume_launch_facts.h"
#include "optimize/forward_loads.h"
#include "optimize/promote_locals.h"
#include "optimize/refine_ranges.h"
#include "optimize/simplify.h"
#include "optimize/sink_stores.h"
#include "optimize/unroll_loops.h"
#include "passes/drop_cache_hints.h"
#include "passes/drop_ops.h"
#include "passes/expand_atomics.h"
#include "passes/expand_barrier_counts.h"
#include "passes/expand_grid_syncs.h"
#include "passes/fix_block_shape.h"
#include "passes/fuse_multiply_add.h"
#include "passes/inline_calls.h"
#include "passes/lower_accesses.h"
#include "passes/resolve_libdevice.h"
#include "passes/settle_local_layout.h"
#include "passes/widen_halves.h"
#include "passes/yield_when_polling.h"

#include <gtest/gtest.h>

namespace ws::tests {
namespace {

using namespace cpu;
using namespace gpu;
using namespace ir;
using namespace optimize;
using namespace passes;
using analysis::KernelFacts;
using In = const PassInput&;
using Text = std::optional<std::string>;

/// Whatever a pass makes has to be legal, and has to read back as it was printed.
std::string checked_text(const Function& function, Stage stage) {
  verify(function, stage);
  const std::string text = print(function);
  EXPECT_EQ(print(*parse(text).kernel), text);
  return text;
}

/// A pass from one function to another.
PassRunner making(Stage stage, std::function<FunctionPtr(In)> pass) {
  return [stage, pass = std::move(pass)](In in) -> Text {
    const FunctionPtr result = pass(in);
    if (!result) return std::nullopt;
    const std::string text = checked_text(*result, stage);
    return text == print(*rewritten<Rewriter>(in.kernel)) ? std::nullopt : Text(text);
  };
}

PassRunner plain(FunctionPtr (*pass)(const Function&), Stage stage = Stage::Thread) {
  return making(stage, [pass](In in) { return pass(in.kernel); });
}

GangLayout layout_of(In in) {
  const bool has_warps = KernelFacts(in.kernel).has(trait::sees_warp);
  return GangLayout::choose(in.block, has_warps, in.option == "scalar" ? 1 : warp_size);
}

FunctionPtr in_gangs(In in) {
  return simplify(*assign_gangs(*fix_block_shape(in.kernel, in.block), layout_of(in)));
}

Phases phases_of(const Function& kernel) {
  Phases phases = split_into_phases(kernel);
  for (Phase& phase : phases) phase.function = simplify(*phase.function);
  return phases;
}

Text split(In in) {
  const Phases phases = phases_of(*in_gangs(in));
  std::string text;
  for (const Phase& phase : phases) text += checked_text(*phase.function, Stage::Phase);
  return phases.size() > 1 ? Text(text) : std::nullopt;
}

Text idle_gangs(In in) {
  Phases phases = phases_of(*in_gangs(in));
  if (!skip_idle_gangs(phases[0], layout_of(in), BlockConvergence(phases).uniform_slots))
    return std::nullopt;
  return checked_text(*phases[0].busy_gangs, Stage::Phase);
}

Text interior(In in) {
  Phases phases = phases_of(*in_gangs(in));
  if (!add_interior_path(phases[0], {})) return std::nullopt;
  return checked_text(*phases[0].interior_test, Stage::Phase) +
         checked_text(*phases[0].function, Stage::Phase);
}

Text layout_choice(In in) {
  const std::optional<GangLayout> layout =
      cheaper_layout(*fix_block_shape(in.kernel, in.block), KernelFacts(in.kernel), layout_of(in),
                     warp_size, true);
  if (!layout) return std::nullopt;
  return layout->lanes > 1 ? "along y" : "scalar";
}

Text progress(In in) {
  const Progress found = progress_on_wavefronts(in.kernel, in.block, 2 * warp_size);
  if (found == Progress::Converges) return std::nullopt;
  return found == Progress::NeedsPhases ? "phases" : "posted calls";
}

FunctionPtr vectorized(In in) {
  const Phases phases = phases_of(*in_gangs(in));
  return simplify(
      *vectorize(*phases[0].function, 0, layout_of(in), GangConvergence(phases, warp_size)));
}

FunctionPtr with_vector_loops(In in) {
  const FunctionPtr result = vectorize_inner_loops(in.kernel, in.option != "overlap", {});
  return result ? simplify(*lower_accesses(*result, Checks::All)) : nullptr;
}

FunctionPtr scheduled(In in) {
  const GangLayout layout = GangLayout::choose(in.block, false, 1);
  const Phases phases = phases_of(*assign_gangs(in.kernel, layout));
  return simplify(*schedule(phases, layout, BlockConvergence(phases)).entry);
}

/// Gives the planner and the bodies.
Text rows(In in) {
  const FunctionPtr code = fix_block_shape(in.kernel, in.block);
  const std::optional<Rows> found = plan_rows(*code, KernelFacts(in.kernel), layout_of(in),
                                              warp_size, VectorUnit{}.register_bytes);
  if (!found) return std::nullopt;
  std::string text =
      checked_text(*found->planner, Stage::Gang) + checked_text(*found->whole_gang, Stage::Gang);
  if (found->can_repeat_threads) text += "threads can repeat\n";
  if (found->lines_share_rows) text += "lines share rows\n";
  return found->partial_gang ? text + checked_text(*found->partial_gang, Stage::Gang) : text;
}

/// For a pass that needs to know what varies in a gang.
PassRunner on_gangs(FunctionPtr (*pass)(const Function&, const analysis::Uniformity&)) {
  return making(Stage::Phase, [pass](In in) {
    const FunctionPtr code = in_gangs(in);
    const FunctionPtr result = pass(*code, analysis::Uniformity(*code, {warp_size}));
    return result ? simplify(*result) : nullptr;
  });
}

/// The kernel's parameters are two arrays of int64, of one axis each.
FunctionPtr with_facts(In in) {
  const ArgumentType array{.kind = ArgumentType::Kind::Array, .dtype = DType::Int64, .rank = 1};
  const LaunchFacts facts{.is_small = in.option == "small",
                          .is_apart = in.option == "apart",
                          .private_arrays = static_cast<uint16_t>(in.option == "private" ? 2 : 0)};
  return assume_launch_facts(in.kernel, {in.kernel, {array, array}}, facts, in.block);
}

/// The kernel's parameters are one array of float32, of two axes.
FunctionPtr with_layout(In in) {
  const ArgumentType array{.kind = ArgumentType::Kind::Array,
                           .dtype = DType::Float32,
                           .rank = 2,
                           .layout = Layout::RowMajor};
  const LaunchFacts facts{.is_small = !in.option.empty(),
                          .is_dense = in.option == "dense",
                          .aligned_arrays = static_cast<uint16_t>(in.option == "aligned" ? 1 : 0)};
  return assume_layout(in.kernel, {in.kernel, {array}}, facts);
}

FunctionPtr joined(In in) {
  GangLayout layout = layout_of(in);
  return join_blocks(in.kernel, KernelFacts(in.kernel), layout);
}

FunctionPtr instrumented(In in) {
  Instrumentation wanted{.checks = true};
  return instrument(in.kernel, wanted);
}

FunctionPtr with_reports(In in) {
  Reports reports;
  return lower_reports(in.kernel, reports);
}

FunctionPtr with_addresses(In in) {
  return lower_accesses(in.kernel, in.option == "unchecked" ? Checks::None : Checks::All);
}

} // namespace

const std::map<std::string, PassRunner>& pass_table() {
  using enum Stage;
  const auto on_gpu = [](In in) { return in.option == "gpu"; };
  // clang-format off
  static const std::map<std::string, PassRunner> table{
      {"inline_calls", plain([](const ir::Function& kernel) { return inline_calls(kernel); })},
      {"simplify", plain(simplify)},
      {"settle_local_layout", plain(settle_local_layout)},
      {"fuse_multiply_add", plain(fuse_multiply_add)},
      {"drop_ops", making(Thread, [](In in) { return drop_ops(in.kernel, Opcode::Yield); })},
      {"drop_cache_hints", making(Thread, [=](In in) { return drop_cache_hints(in.kernel, on_gpu(in)); })},
      {"resolve_libdevice", making(Thread, [](In in) { return resolve_libdevice(in.kernel, in.option); })},
      {"widen_halves", making(Thread, [=](In in) {
         return widen_halves(in.kernel, on_gpu(in) ? HalfSupport::Arithmetic : HalfSupport::Conversions);
       })},
      {"fix_block_shape", making(Thread, [](In in) { return fix_block_shape(in.kernel, in.block); })},
      {"lower_accesses", making(Thread, with_addresses)},
      {"lower_reports", making(Thread, with_reports)},
      {"expand_atomics", plain(expand_atomics)},
      {"expand_barrier_counts", plain(expand_barrier_counts)},
      {"expand_grid_syncs", making(Thread, [=](In in) {
         return expand_grid_syncs(in.kernel, on_gpu(in) ? GridWait::OnCounter : GridWait::OnHost);
       })},
      {"yield_when_polling", plain(yield_when_polling)},

      {"assume_launch_facts", making(Thread, with_facts)},
      {"unroll_loops", making(Thread, [](In in) {
         const FunctionPtr result = unroll_loops(in.kernel);
         return result ? simplify(*result) : nullptr;
       })},
      {"forward_loads", making(Thread, [](In in) { return forward_loads(in.kernel, in.option == "apart"); })},
      {"promote_locals", plain(promote_locals)},
      {"refine_ranges", making(Thread, [](In in) { return refine_ranges(in.kernel, in.option == "all"); })},
      {"sink_stores", plain(sink_stores)},

      {"complete_cpu_math", making(Thread, [](In in) { return complete_cpu_math(in.kernel, true); })},
      {"instrument", making(Thread, instrumented)},
      {"assign_gangs", making(Gang, in_gangs)},
      {"exchange_warp_calls", making(Gang, [](In in) { return exchange_warp_calls(in.kernel, layout_of(in)); })},
      {"add_joins", plain(add_joins)},
      {"split_into_phases", split},
      {"vectorize", making(Vector, vectorized)},
      {"schedule", making(CpuEntry, scheduled)},
      {"allow_interruption", making(CpuEntry, [](In in) { return allow_interruption(in.kernel, false); })},

      {"rotate_barriers", plain(rotate_barriers)},
      {"mark_final_stores", making(Thread, [](In in) { return mark_final_stores(in.kernel, KernelFacts(in.kernel)); })},
      {"join_blocks", making(Thread, joined)},
      {"step_grid_stride_loops", plain(step_grid_stride_loops)},
      {"cheaper_layout", layout_choice},
      {"prefetch_for_later_blocks", making(Thread, [](In in) { return prefetch_for_later_blocks(in.kernel, layout_of(in)); })},
      {"skip_idle_gangs", idle_gangs},
      {"add_interior_path", interior},
      {"plan_rows", rows},
      {"loop_in_unison", on_gangs(loop_in_unison)},
      {"try_int32_first", on_gangs(try_int32_first)},
      {"prefetch_listed_rows", on_gangs(prefetch_listed_rows)},
      {"vectorize_inner_loops", making(Vector, with_vector_loops)},
      {"hoist_slow_ops", plain(hoist_slow_ops)},

      {"assume_layout", making(Thread, with_layout)},
      {"guard_loops", plain(guard_loops)},
      {"unroll_for_registers", plain(unroll_for_registers)},
      {"unroll_in_fours", plain(unroll_in_fours)},
      {"step_addresses", plain(step_addresses)},
      {"flatten_indices", making(Thread, [](In in) {
         const FunctionPtr result = flatten_indices(in.kernel, {in.option != "large", in.option == "amd"});
         return result ? simplify(*result) : nullptr;
       })},
      {"narrow_integers", making(Thread, [](In in) {
         const FunctionPtr result = narrow_integers(in.kernel);
         return result ? simplify(*result) : nullptr;
       })},

      {"complete_amd_math", plain(complete_amd_math)},
      {"expand_warp_calls", making(Thread, [](In in) { return expand_warp_calls(in.kernel, in.option == "patterns"); })},
      {"progress_on_wavefronts", progress},
      {"post_warp_calls", making(Thread, [](In in) { return post_warp_calls(in.kernel, {}); })},
      {"schedule_wavefronts", making(GpuEntry, [](In in) { return schedule_wavefronts(phases_of(in.kernel), nullptr); })},
      {"pin_loops", plain(pin_loops, GpuEntry)},
      {"with_c_convention", making(GpuEntry, [](In in) { return with_c_convention(in.kernel, DType::Int64); })},
  };
  // clang-format on
  return table;
}

} // namespace ws::tests
