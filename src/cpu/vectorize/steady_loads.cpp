// A load that goes lane by lane is made only once in a loop that does not move it:
//
//   for j in range(n):                   for j in range(n):
//       d = a[i, p] - b[j]       =>          if some active lane has not loaded it: kept = a[i, p]
//                                            d = kept - b[j]
//
// It needs an array that nothing writes to. Each lane still makes its first load where it would
// have, so the same faults are found.

#include "cpu/vectorize/steady_loads.h"

#include "analysis/loops.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr size_t max_loads = 16;

bool is_slow_load(const Gang& gang, const Op& op) {
  if (op.opcode != Opcode::Load || op.imm<LoadKind>() != LoadKind::Unchanging ||
      !gang.is_used(op) || op.result()->type.is_bool())
    return false;
  return std::ranges::any_of(Access::of(op).axes, [&](const Axis& axis) {
    const analysis::Shape shape = gang.shape(axis.index);
    return !shape.is_uniform() &&
           (shape.stride != 1 || !axis.stride->is(op.result()->type.bytes()));
  });
}

const Op* outermost_steady_loop(const Op& load) {
  const Op* found = nullptr;
  for (const Op* loop = analysis::loop_around(load); loop; loop = analysis::loop_around(*loop)) {
    const auto is_fixed = [&](const Value* value) { return analysis::is_invariant(value, *loop); };
    if (!std::ranges::all_of(load.operands, is_fixed)) break;
    found = loop;
  }
  return found;
}

} // namespace

SteadyLoads::SteadyLoads(const Gang& gang, const Function& source) : gang_(gang) {
  Builder& b = gang.b;
  walk(source.root(), [&](const Op& op) {
    const Op* loop =
        kept_.size() < max_loads && is_slow_load(gang, op) ? outermost_steady_loop(op) : nullptr;
    if (!loop) return;
    loads_[&op] = kept_.size();
    kept_.push_back(
        {loop, {b, b.constant(op.result()->type.with_lanes(gang.lanes), 0)}, {b, b.uint32(0)}});
  });
}

void SteadyLoads::enter(const Op& loop) const {
  for (const Kept& kept : kept_)
    if (kept.loop == &loop) kept.lanes.set(gang_.b.uint32(0));
}

Value* SteadyLoads::vectorize(const Op& load) const {
  Builder& b = gang_.b;
  const Kept& kept = kept_[loads_.at(&load)];
  const auto refresh = [&] {
    kept.value.set(vectorize_access(gang_, load));
    kept.lanes.set(gang_.mask);
  };
  b.when(b.ne(b.bit_and(gang_.mask, b.bit_not(kept.lanes.get())), 0), refresh, Hint::Unlikely);
  return kept.value.get();
}

} // namespace ws::cpu
