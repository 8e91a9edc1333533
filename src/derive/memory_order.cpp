#include "derive/memory_order.h"

#include "analysis/loops.h"

#include <algorithm>

namespace ws::derive {

using namespace ir;
using analysis::without_assumptions;

namespace {

/// An access whose index on one axis is a counter of the loop, plus something that stays.
struct Walk {
  const Value* base;
  Values strides;
  size_t axis;
  const Value* counter;
  const Value* offset;

  bool operator==(const Walk&) const = default;
};

std::optional<Walk> walk_of(const Op& op, const WhileLoop& loop) {
  const Access access = Access::of(op);
  const auto counts = [&](const Value* value) {
    const Value* step = loop.step_of(without_assumptions(value));
    return step && (step->range.low > 0 || step->range.high < 0);
  };
  Walk found{access.pointer, {}, 0, nullptr, nullptr};
  for (const Axis& axis : access.axes) found.strides.push_back(axis.stride);
  for (; found.axis < access.axes.size(); ++found.axis) {
    const Axis& axis = access.axes[found.axis];
    // A negative index would come round to the others.
    if (axis.index->range.low < 0) continue;
    if (counts(axis.index)) found.counter = without_assumptions(axis.index);
    const Op* sum = defined_by(without_assumptions(axis.index), Opcode::Add);
    for (const int side : {0, 1})
      if (sum && counts(sum->operands[side]) &&
          analysis::is_invariant(sum->operands[1 - side], loop.op)) {
        found.counter = without_assumptions(sum->operands[side]);
        found.offset = sum->operands[1 - side];
      }
    if (!found.counter) continue;
    // Such as the imaginary part, or a field.
    const Op* part = defined_by(access.pointer, Opcode::Offset);
    if (part && access.axes.size() == 1 && part->operands[1]->is_constant() &&
        part->operands[1]->range.within(0, axis.stride->range.low - 1))
      found.base = part->operands[0];
    return analysis::is_invariant(found.base, loop.op) ? std::optional(found) : std::nullopt;
  }
  return std::nullopt;
}

} // namespace

MemoryOrder::MemoryOrder(const Function& kernel)
    : provenance(kernel), accesses(provenance.roots.size()), positions_(kernel.op_count()) {
  int position = 0;
  walk(kernel.root(), [&](const Op& op) {
    positions_[op.id] = position++;
    if (!is_access(op)) return;
    for (const int root : roots_of(op)) accesses[root].push_back(&op);
  });
}

bool MemoryOrder::is_local(int root) const {
  return provenance.roots[root].space == MemoryRoot::Space::Local;
}

bool MemoryOrder::may_follow(const Op& earlier, const Op& later, int root) const {
  if (positions_[later.id] > positions_[earlier.id]) return true;
  for (const Op* loop = analysis::loop_around(earlier); loop; loop = analysis::loop_around(*loop))
    if (loop->body().contains(later.parent) && !has_rounds_apart(*loop, root)) return true;
  return false;
}

bool MemoryOrder::has_rounds_apart(const Op& op, int root) const {
  const auto [known, is_new] = rounds_apart_.try_emplace({&op, root}, false);
  // Across a wait, another thread may come to the element.
  if (!is_new || (!is_local(root) && traits_within(op).has_any(trait::waits))) return known->second;
  const WhileLoop loop(op);
  std::optional<Walk> first;
  return known->second = std::ranges::all_of(accesses[root], [&](const Op* access) {
           if (!op.body().contains(access->parent)) return true;
           const std::optional<Walk> own = walk_of(*access, loop);
           if (!first) first = own;
           return own && own == first;
         });
}

} // namespace ws::derive
