#include "passes/tune/cost.h"

#include "ir/dependence.h"
#include "ir/loops.h"
#include "passes/assign_gangs.h"
#include "passes/uniformity.h"

namespace ws::passes {
namespace {

using namespace ir;

constexpr int64_t typical_trips = 32;
constexpr double vector_op = 4;
constexpr double contiguous_access = 8;
constexpr double strided_access = 80;
constexpr double gathered_access = 200;
constexpr double scalar_access = 3;
constexpr double math_in_ops = 15;
/// Another layout has to win clearly, since these are guesses.
constexpr double needed_gain = 1.25;

double ops_in(const Op& op) {
  if (op.effect() == Effect::Terminator || op.opcode == Opcode::Assume) return 0;
  return op.opcode == Opcode::Math ? math_in_ops : 1;
}

template <typename Cost> double total(const Function& function, const Cost& cost) {
  double sum = 0;
  walk(function.root(), [&](const Op& op) { sum += frequency(op) * cost(op); });
  return sum;
}

double access_cost(const Op& op, const Uniformity& uniformity,
                   const std::set<const Value*>& loaded) {
  const Access access = Access::of(op);
  const int64_t bytes = (access.value ? access.value : op.result())->type.bytes();
  double cost = op.opcode == Opcode::Atomic ? gathered_access : scalar_access;
  for (const Axis& axis : access.axes) {
    const Shape shape = uniformity.shape(axis.index);
    if (shape.is_uniform()) continue;
    if (shape.is_varying && loaded.contains(axis.index)) return gathered_access;
    if (!axis.stride->is(bytes) || shape.stride > 2) cost = std::max(cost, strided_access);
    // It may be `min(i, n)`, or `i * n`.
    else cost = std::max(cost, shape.is_varying ? strided_access / 2 : contiguous_access);
  }
  return cost;
}

double cost_in(const Function& kernel, const GangLayout& layout) {
  const FunctionPtr code = assign_gangs(kernel, layout);
  const Uniformity uniformity(*code, {layout.lanes});
  const std::set<const Value*> loaded = loaded_values(code->root());
  const double share = static_cast<double>(layout.lanes) / warp_size;
  const auto cost = [&](const Op& op) {
    if (is_access(op)) return std::max(scalar_access, share * access_cost(op, uniformity, loaded));
    const bool is_vector = !op.results.empty() && uniformity.shape(op.result()).is_varying;
    return ops_in(op) * (is_vector ? std::max(1.0, share * vector_op) : 1);
  };
  // Lanes that have left a loop wait for the last.
  const auto with_waiting = [&](const Op& op) {
    const Op* loop = op.enclosing();
    while (loop && loop->opcode != Opcode::Loop) loop = loop->enclosing();
    return cost(op) * (loop && uniformity.is_divergent(*loop) ? 2 : 1);
  };
  return total(*code, with_waiting) * static_cast<double>(layout.gangs());
}

bool has_gathers_in_loops(const Function& kernel) {
  const std::set<const Value*> loaded = loaded_values(kernel.root());
  return contains_if(kernel.root(), [&](const Op& op) {
    return op.opcode == Opcode::Load && is_indexed_access(op) && frequency(op) > 1 &&
           std::ranges::any_of(op.operands, [&](const Value* x) { return loaded.contains(x); });
  });
}

} // namespace

double frequency(const Op& op) {
  double runs = 1;
  for (const Op* outer = op.enclosing(); outer; outer = outer->enclosing())
    if (outer->opcode == Opcode::Loop)
      runs *=
          static_cast<double>(std::min(max_trips(*outer).value_or(typical_trips), typical_trips));
  return runs;
}

double vector_cost(const Function& function) {
  return total(function, [](const Op& op) {
    if (is_access(op)) return contiguous_access;
    return ops_in(op) * (!op.results.empty() && op.result()->type.is_float() ? vector_op : 1);
  });
}

GangLayout cheapest_layout(const Function& kernel, const GangLayout& usual, int max_lanes) {
  const Dim3& block = usual.block;
  // Blocks that wait for earlier ones have to run in the usual order.
  const bool may_transpose =
      block[0] > 1 && block[1] >= 4 && !contains_if(kernel.root(), [](const Op& op) {
        return op.opcode == Opcode::Fence ||
               (op.opcode == Opcode::Barrier && op.imm<WaitKind>() == WaitKind::Warp);
      });
  // A thread that ran a whole grid-stride loop alone would miss the cache each time.
  const bool may_be_scalar = !contains(kernel.root(), Opcode::Barrier) &&
                             !contains(kernel.root(), Opcode::GridDim) &&
                             has_gathers_in_loops(kernel);
  if (!may_transpose && !may_be_scalar) return usual;

  GangLayout best = usual;
  double least = cost_in(kernel, usual) / needed_gain;
  if (may_transpose) {
    const GangLayout transposed = GangLayout::along_y(block, max_lanes);
    if (const double cost = cost_in(kernel, transposed); cost < least)
      best = transposed, least = cost;
  }
  const auto scalar = [](const Op& op) { return is_access(op) ? scalar_access : ops_in(op); };
  if (may_be_scalar && total(kernel, scalar) * static_cast<double>(volume(block)) < least)
    return GangLayout::choose(block, false, 1);
  return best;
}

} // namespace ws::passes
