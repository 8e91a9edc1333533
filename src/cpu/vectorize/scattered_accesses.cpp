// Accesses that go lane by lane.

#include "cpu/vectorize/gang.h"
#include "ir/atomics.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int64_t register_bytes = 32;

class ScatteredAccess {
public:
  ScatteredAccess(const Gang& gang, const Op& op)
      : gang_(gang), b_(gang.b), op_(op), access_(Access::of(op)),
        element_(access_.value ? access_.value->type : op.result()->type) {
    for (const Value* operand : op.operands) readers_.push_back(gang.per_lane(operand));
    if (gang.is_used(op)) result_ = element_;
  }

  Value* one_by_one(bool is_usual) {
    const auto checked = [&](Value* lane) { return emit_access(b_, op_, of_lane(lane)); };
    Value* is_dense = is_usual ? all_lanes_in_bounds() : nullptr;
    if (!is_dense) return gang_.for_each_lane(result_, checked);
    return gang_.for_each_lane(result_, checked, is_dense, [&](Value* lane) {
      Value* value = checked(lane);
      b_.region().ops.back()->attributes.is_in_bounds = true;
      return value;
    });
  }

  bool can_combine() const {
    const auto is_fixed = [&](const Axis& axis) {
      return is_uniform(axis.index) && is_uniform(axis.extent) && is_uniform(axis.stride);
    };
    return op_.opcode == Opcode::Atomic && element_.bytes() >= 4 &&
           !allocation_of(access_.pointer) && is_uniform(access_.pointer) &&
           std::ranges::all_of(access_.axes, is_fixed);
  }

  /// Atomics on one address become one, with the effect of the lanes going in order.
  Value* combined() {
    Access shared = of_lane(gang_.lowest_lane(gang_.mask));
    if (op_.imm<AtomicKind>() == AtomicKind::Add && !element_.is_float()) {
      Value* earlier = apply_in_turn(b_.constant(element_, 0), shared.value);
      Value* old = b_.atomic(AtomicKind::Add, shared);
      return earlier ? b_.add(earlier, b_.splat(old, gang_.lanes)) : nullptr;
    }
    const auto attempt = [&](Op& loop, const Values& guess) {
      Value* found = apply_in_turn(b_.bitcast(guess[0], element_.dtype), shared.value);
      shared.value = b_.reinterpret(shared.value);
      shared.expected = guess[0];
      Value* actual = b_.atomic(AtomicKind::CompareAndSwap, shared);
      b_.exit_if(b_.eq(actual, guess[0]), loop, found ? Values{found} : Values{});
      return Values{actual};
    };
    Value* guess = b_.load(element_, {shared.pointer, shared.lane, shared.axes});
    const Values results = b_.loop({b_.reinterpret(guess)}, attempt);
    return results.empty() ? nullptr : results[0];
  }

private:
  bool is_uniform(const Value* value) const { return gang_.shape(value).is_uniform(); }

  Access of_lane(Value* lane) const {
    Values operands;
    for (const Gang::PerLane& reader : readers_) operands.push_back(reader(lane));
    Access access = Access::of(op_.opcode, operands);
    access.lane = lane;
    return access;
  }

  /// Returns what each lane finds, if that is used, and sets `last` to what is left.
  Value* apply_in_turn(Value* first, Value*& last) {
    const Variable element(b_, first);
    Value* found = gang_.for_each_lane(result_, [&](Value* lane) {
      Value* old = element.get();
      element.set(updated_element(b_, op_.imm<AtomicKind>(), old, of_lane(lane)));
      return old;
    });
    last = element.get();
    return found;
  }

  /// The test that all lanes are active and need no wraparound; null if that is not worth making.
  Value* all_lanes_in_bounds() {
    if (access_.axes.empty() || (op_.opcode == Opcode::Atomic && !allocation_of(access_.pointer)))
      return nullptr;
    Value* holds = gang_.is_full();
    for (const Axis& axis : access_.axes) {
      if (!is_uniform(axis.extent)) return nullptr;
      if (!op_.attributes.is_in_bounds)
        holds = b_.bit_and(holds, are_below(axis.index, gang_.held(axis.extent)));
    }
    return holds;
  }

  Value* are_below(const Value* index, Value* extent) {
    if (is_uniform(index)) return b_.is_index_below(gang_.held(index), extent);
    // Narrow vectors compare faster.
    if (const Op* conversion = defined_by(index, Opcode::Convert);
        conversion && is_integer(conversion->operands[0]->type.dtype))
      index = conversion->operands[0];
    const DType dtype = index->type.dtype;
    Value* last = b_.min(b_.sub(extent, 1), std::min(max_of(dtype), max_of(DType::Int64)));
    Value* all = b_.convert(gang_.vector(index), unsigned_of(dtype));
    while (all->type.bytes() > register_bytes && bits_of(dtype) < 64) {
      const int half = all->type.lanes / 2;
      Value* low = gang_.permute(all, half, std::identity{});
      all = b_.max(low, gang_.permute(all, half, [&](int lane) { return half + lane; }));
    }
    Value* beyond = b_.lt(b_.splat(b_.convert(last, unsigned_of(dtype)), all->type.lanes), all);
    return b_.bit_and(b_.eq(gang_.hold(beyond), 0), b_.lt(0, extent));
  }

  const Gang& gang_;
  Builder& b_;
  const Op& op_;
  Access access_;
  Type element_;
  std::optional<Type> result_;
  std::vector<Gang::PerLane> readers_;
};

} // namespace

Value* emit_access(Builder& b, const Op& like, const Access& access) {
  Op* twin = b.append(like.opcode, access.operands(), like.attributes);
  return like.results.empty() ? nullptr : b.function().add_result(*twin, like.result()->type);
}

Value* access_lane_by_lane(const Gang& gang, const Op& op, bool is_usual) {
  ScatteredAccess access(gang, op);
  return access.can_combine() ? access.combined() : access.one_by_one(is_usual);
}

} // namespace ws::cpu
