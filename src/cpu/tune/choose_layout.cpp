// Guesses what a kernel costs in other layouts of its threads, and picks one that is clearly
// cheaper:
//
//   x, y = grid(2); a[x, y] = 0          gangs, and blocks, run along y, where `a` is contiguous
//   for k in row: s += x[column[k]]      no vectors, since every load would go lane by lane
//   for f in range(n): out[i, f] = 0     no gangs, since the loop's rounds make better lanes
//
// The code stays the same, and only the order in which threads run changes. That is not legal if
// warps matter, or if a block may wait for an earlier one, so neither is handled.

#include "cpu/tune/choose_layout.h"

#include "analysis/dependence.h"
#include "analysis/independent_rounds.h"
#include "cpu/gangs/assign_gangs.h"
#include "cpu/tune/cost.h"
#include "passes/fix_block_shape.h"

namespace ws::cpu {
namespace {

using namespace ir;

constexpr Traits handled_along_y = trait::solitary | trait::shares | trait::sleeps |
                                   trait::sees_block | trait::waits_for_block |
                                   trait::waits_for_grid;
/// Waiting is cheap only when a whole gang does it at once.
constexpr Traits handled_without_vectors =
    trait::solitary | trait::shares | trait::sleeps | trait::orders;
/// Another layout has to win clearly, since the costs are guesses.
constexpr double needed_gain = 1.25;
/// Vectors that are filled lane by lane, at length, have to win by more, for their compile time.
constexpr double allowance_for_bulk = 3;
constexpr size_t min_bulky_ops = 64;
constexpr int64_t min_vector_rounds = 16;

bool has_gathers_in_loops(const Function& kernel) {
  const std::set<const Value*> loaded = analysis::loaded_values(kernel.root());
  return contains_if(kernel.root(), [&](const Op& op) {
    return op.opcode == Opcode::Load && is_indexed_access(op) && frequency(op) > 1 &&
           std::ranges::any_of(op.operands, [&](const Value* x) { return loaded.contains(x); });
  });
}

/// Those that vectorize_inner_loops will take, unless they are known to be short.
std::set<const Op*> loops_along_rows(const Function& kernel, bool are_arguments_apart) {
  std::set<const Op*> loops;
  if (!contains(kernel.root(), Opcode::Loop)) return loops;
  const analysis::Aliasing aliasing(kernel, are_arguments_apart);
  walk(kernel.root(), [&](const Op& op) {
    if (analysis::IndependentRounds::of(op, aliasing) &&
        analysis::max_trips(op).value_or(INT64_MAX) >= min_vector_rounds)
      loops.insert(&op);
  });
  return loops;
}

bool is_bulky(const Function& kernel, const GangLayout& layout) {
  if (kernel.op_count() < min_bulky_ops) return false;
  const FunctionPtr code = assign_gangs(kernel, layout);
  return has_many_scattered_accesses(*code, analysis::Uniformity(*code, {layout.lanes}));
}

/// Code for many shapes of block goes by what suits a typical one.
std::optional<GangLayout> cheaper_for_any_block(const Function& kernel,
                                                const analysis::KernelFacts& facts,
                                                GangLayout layout, int max_lanes,
                                                bool are_arguments_apart) {
  constexpr Dim3 typical{16, 16, 1};
  if (!facts.traits.within(trait::solitary | trait::shares | trait::sleeps) ||
      facts.strides_over_grid)
    return std::nullopt;
  const std::optional<GangLayout> best =
      cheaper_layout(*passes::fix_block_shape(kernel, typical), facts,
                     GangLayout::choose(typical, false, max_lanes), max_lanes, are_arguments_apart);
  if (!best) return std::nullopt;
  if (best->lanes == 1) return GangLayout::for_many_blocks(layout.fit, 1);
  layout.is_along_y = true;
  return layout;
}

} // namespace

std::optional<GangLayout> cheaper_layout(const Function& kernel, const analysis::KernelFacts& facts,
                                         const GangLayout& usual, int max_lanes,
                                         bool are_arguments_apart) {
  if (usual.fit != BlockFit::Exact)
    return cheaper_for_any_block(kernel, facts, usual, max_lanes, are_arguments_apart);
  const Dim3& block = usual.block;
  const bool may_transpose = facts.traits.within(handled_along_y) && block[0] > 1 &&
                             block[1] >= 4 && contains_if(kernel.root(), [](const Op& op) {
                               return op.opcode == Opcode::ThreadIdx && op.imm() == 1;
                             });
  // A thread that ran a whole grid-stride loop alone would miss the cache each time.
  const bool can_be_scalar =
      facts.traits.within(handled_without_vectors) && !facts.strides_over_grid;
  const std::set<const Op*> vector_loops = loops_along_rows(kernel, are_arguments_apart);
  bool is_best_bulky = can_be_scalar && is_bulky(kernel, usual);
  const bool may_be_scalar =
      can_be_scalar && (is_best_bulky || !vector_loops.empty() || has_gathers_in_loops(kernel));
  if (!may_transpose && !may_be_scalar) return std::nullopt;

  std::optional<GangLayout> best;
  double least = cost_in(kernel, usual) / needed_gain;
  if (may_transpose) {
    const GangLayout transposed = GangLayout::along_y(block, max_lanes);
    if (const double cost = cost_in(kernel, transposed); cost < least)
      best = transposed, least = cost;
  }
  if (may_be_scalar && best) is_best_bulky = is_bulky(kernel, *best);
  if (is_best_bulky) least *= allowance_for_bulk;
  if (may_be_scalar && scalar_cost(kernel, block, vector_loops) < least)
    return best ? GangLayout::along_y(block, 1) : GangLayout::choose(block, false, 1);
  return best;
}

} // namespace ws::cpu
