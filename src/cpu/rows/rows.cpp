// Where threads do not work together, a block means nothing, and the CPU is better off with long
// rows. So the same line of many blocks runs as one loop, cut into stretches (see steps.h):
//
//   for each block:                 for each line of the blocks:
//       for each line:       =>         while threads are left:
//           run a gang                      plan a stretch, and run it with no tests of positions
//
// Only the order of threads changes. That is not legal if they wait for one another, share memory
// or see their warp, so none of those is handled. Threads for which no stretch can be planned, such
// as those that are about to fault, run as gangs of their blocks.

#include "cpu/rows/rows.h"

#include "analysis/dependence.h"
#include "cpu/rows/planner.h"
#include "cpu/rows/positions.h"
#include "cpu/rows/stretch_body.h"
#include "cpu/tune/cost.h"
#include "optimize/simplify.h"

namespace ws::cpu {
namespace {

using namespace ir;

constexpr Traits handled = trait::solitary | trait::shares | trait::sleeps;
/// Up to three bodies are compiled.
constexpr size_t max_ops = 2500;
constexpr int64_t min_width = 3;
/// Neighbouring lines read the same memory, and short segments keep that in the cache.
constexpr int64_t segment_for_strides = 64;
constexpr int64_t segment_for_gathers = 256;
constexpr int64_t segment_for_windows = 1024;
constexpr double long_loop = 30;
constexpr int64_t long_line = 128;
constexpr size_t few_ops = 60;
constexpr double few_tests = 6;

bool names_shared_memory(const Op& op) {
  return op.attributes.allocation && op.attributes.allocation->is_shared();
}

bool may_fault(const Op& op, const Steps& steps) {
  if (steps.is_proved(op)) return false;
  if (!is_indexed_access(op)) return op.has(trait::faults);
  return std::ranges::any_of(Access::of(op).axes,
                             [](const Axis& axis) { return !axis.is_surely_in_bounds(); });
}

/// Whether stretches end in the middle of arrays, where a block's gang would lose its patterns.
bool has_inner_edges(const Function& row, const Steps& steps) {
  return contains_if(row.root(), [&](const Op& op) {
    const Steps::Decision decision = steps.decision(op);
    return decision == Steps::Decision::Clamp || decision == Steps::Decision::Choice ||
           decision == Steps::Decision::Period;
  });
}

/// Whether it tests positions so often that a block's gang would spend its time on masks.
bool tests_many_positions(const Function& row, const Steps& steps) {
  double tests = 0;
  walk(row.root(), [&](const Op& op) {
    if (steps.decision(op) == Steps::Decision::Comparison) tests += frequency(op);
  });
  return tests > few_tests;
}

/// True if it reads nothing that it may write, but for its own local arrays.
bool can_repeat_threads(const Function& row) {
  return traits_within(row.root()).within(trait::solitary) &&
         !contains_if(row.root(), [](const Op& op) {
           return op.has(trait::reads) &&
                  (op.opcode != Opcode::Load ||
                   (op.imm<LoadKind>() != LoadKind::Unchanging && !allocation_of(op.operands[0])));
         });
}

/// A block that is one long line gains as much from its interior path, which compiles sooner.
bool is_good_as_it_is(const Function& kernel, const GangLayout& layout) {
  return layout.fit == BlockFit::Exact && volume(layout.block) == layout.block[0] &&
         layout.block[0] % long_line == 0 && kernel.op_count() <= few_ops &&
         !contains(kernel.root(), Opcode::Loop);
}

/// How a kernel's accesses go through memory.
struct Locality {
  int64_t segment = max_stretch;
  bool lines_share_rows = false;
  bool stores_down_columns = false;

  Locality(const Function& row, const Steps& steps) {
    const std::set<const Value*> by_line = analysis::dependent_values(
        row.root(), [](const Op&) { return false; }, [](const Op&) { return true; },
        {RowParameters::of(row).across});
    walk(row.root(), [&](const Op& op) {
      if (!is_indexed_access(op) || allocation_of(op.operands[0])) return;
      const bool is_in_long_loop = frequency(op) >= long_loop;
      const bool suits_every_line =
          std::ranges::none_of(op.operands, [&](const Value* x) { return by_line.contains(x); });
      const std::vector<Axis> axes = Access::of(op).axes;
      for (const Axis& axis : axes) {
        if (steps.is_opaque(axis.index)) limit(segment_for_gathers);
        if (steps.step(axis.index).value_or(0) == 0) continue;
        if (!axis.stride->is_constant()) limit(segment_for_strides);
        if (!is_in_long_loop) continue;
        limit(suits_every_line ? segment_for_strides : segment_for_windows);
        if (!steps.is_fixed(axes.back().index)) continue;
        lines_share_rows |= op.opcode == Opcode::Load && suits_every_line;
        stores_down_columns |= op.opcode == Opcode::Store;
      }
    });
  }

private:
  void limit(int64_t threads) { segment = std::min(segment, threads); }
};

} // namespace

std::optional<Rows> plan_rows(const Function& kernel, const analysis::KernelFacts& facts,
                              const GangLayout& layout, int max_lanes, int register_bytes) {
  const bool is_exact = layout.fit == BlockFit::Exact;
  const int axis = layout.is_along_y ? 1 : 0;
  const int64_t width = layout.block.at(axis);
  if (!facts.traits.within(handled) || facts.strides_over_grid || layout.lanes == 1 ||
      (is_exact && width < min_width) || kernel.op_count() > max_ops ||
      contains_if(kernel.root(), names_shared_memory))
    return std::nullopt;
  const FunctionPtr row =
      name_positions(kernel, axis, is_exact ? std::optional(width) : std::nullopt);
  if (!row) return std::nullopt;

  const Steps steps(*row);
  const bool has_edges = has_inner_edges(*row, steps) || tests_many_positions(*row, steps);
  if (!has_edges && is_good_as_it_is(kernel, layout)) return std::nullopt;
  const bool faults = contains_if(row->root(), [&](const Op& op) { return may_fault(op, steps); });
  // In a loop that threads leave at different times, a wider gang only has more of them waiting.
  const bool diverges = contains_if(
      row->root(), [&](const Op& op) { return op.opcode == Opcode::Loop && steps.is_blind(op); });
  // Each lane that stores along its own row needs a cache line and a write buffer of its own.
  const Locality locality(*row, steps);
  const int widest = locality.stores_down_columns ? warp_size / 2
                     : diverges                   ? std::max(layout.by_lines().lanes, warp_size / 2)
                                                  : warp_size;
  const int lanes = faults ? layout.by_lines().lanes : std::min(widest, max_lanes);
  if (faults && is_exact && width % lanes != 0) return std::nullopt;

  const int partial_lanes =
      std::min(lanes, std::max(8, register_bytes / static_cast<int>(sizeof(float))));
  const auto body = [&](int count, BoundsProof proof) {
    return optimize::simplify(*build_stretch_body(*row, steps, count, proof));
  };
  const bool has_lines = !is_exact || volume(layout.block) > width;
  const bool shares_rows = has_lines && locality.lines_share_rows;
  const int64_t segment = has_lines ? locality.segment : max_stretch;
  return Rows{optimize::simplify(*build_planner(*row, steps)),
              body(lanes, BoundsProof::AllLanes),
              !faults && has_edges ? body(partial_lanes, BoundsProof::ActiveLanes) : nullptr,
              lanes,
              partial_lanes,
              faults,
              !faults && can_repeat_threads(*row),
              shares_rows,
              shares_rows ? lanes : segment};
}

} // namespace ws::cpu
