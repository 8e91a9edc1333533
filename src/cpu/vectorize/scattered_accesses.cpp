// Accesses that go lane by lane.

#include "analysis/loops.h"
#include "cpu/vectorize/gang.h"
#include "ir/atomics.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

/// With fewer active lanes than this share, a loop over them beats loading all.
constexpr int gather_share = 4;
constexpr int64_t bytes_beyond_cache = int64_t{1} << 20;
constexpr int max_smooth_depth = 10;
constexpr int gangs_ahead = 3;
constexpr int lanes_per_prefetch = 4;

class ScatteredAccess {
public:
  ScatteredAccess(const Gang& gang, const Op& op)
      : gang_(gang), b_(gang.b), op_(op), access_(Access::of(op)), element_(element_of(op)) {
    if (gang.is_used(op)) result_ = element_;
  }

  Value* one_by_one() {
    prepare_readers();
    return gang_.for_each_lane(result_,
                               [&](Value* lane) { return emit_access(b_, op_, of_lane(lane)); });
  }

  /// A locked atomic takes so long that its address is not worth the code.
  bool can_use_offsets() const {
    const auto is_plain = [&](const Axis& axis) {
      return is_uniform(axis.extent) && is_uniform(axis.stride);
    };
    const analysis::Shape pointer = gang_.shape(access_.pointer);
    return !access_.axes.empty() && (op_.opcode != Opcode::Atomic || is_unshared(op_)) &&
           (pointer.is_uniform() || (pointer.is_affine() && allocation_of(access_.pointer))) &&
           std::ranges::all_of(access_.axes, is_plain);
  }

  /// Tests all indices at once, and works out the addresses as a vector of int32 offsets.
  Value* by_offsets() {
    const Type offsets_type = Type(DType::Int32).with_lanes(gang_.lanes);
    Value* base = gang_.held(access_.pointer);
    Value* offsets =
        b_.mul(b_.emit(Opcode::Iota, offsets_type), gang_.shape(access_.pointer).stride);
    Value* reach = b_.int64(0);
    Value* is_safe = access_.value ? gang_.is_full() : has_many_active_lanes();
    for (const Axis& axis : access_.axes) {
      Value* stride = gang_.held(axis.stride);
      Value* extent = gang_.held(axis.extent);
      if (op_.attributes.proof == BoundsProof::None && !axis.is_surely_in_bounds())
        is_safe = b_.bit_and(is_safe, are_below(axis.index, extent));
      if (is_uniform(axis.index)) {
        base = b_.offset(base, b_.mul(b_.convert(gang_.held(axis.index), DType::Int64), stride));
        continue;
      }
      reach = b_.add(reach, b_.mul(extent, b_.max(stride, b_.negate(stride))));
      Value* strides = b_.splat(b_.convert(stride, DType::Int32), gang_.lanes);
      offsets = b_.add(offsets, b_.mul(gang_.vector_as(axis.index, DType::Int32), strides));
    }
    is_safe = b_.bit_and(is_safe, b_.is_index_below(reach, b_.int64(max_of(DType::Int32))));
    return access_if_safe(gang_, op_, is_safe, [&] {
      if (std::ranges::all_of(access_.axes,
                              [&](const Axis& axis) { return is_smooth(axis.index); }))
        b_.when(b_.le(bytes_beyond_cache, reach), [&] { prefetch_along(base, offsets); });
      return access_.value ? scatter(base, offsets) : gather(base, offsets);
    });
  }

  bool can_combine() const {
    const auto is_fixed = [&](const Axis& axis) {
      return is_uniform(axis.index) && is_uniform(axis.extent) && is_uniform(axis.stride);
    };
    return op_.opcode == Opcode::Atomic && element_.bytes() >= 4 &&
           (can_regroup() || !is_unshared(op_)) && is_uniform(access_.pointer) &&
           std::ranges::all_of(access_.axes, is_fixed);
  }

  /// Atomics on one address become one, with the effect of the lanes going in order.
  Value* combined() {
    if (can_regroup()) return reduce_in_halves();
    prepare_readers();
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

  bool can_regroup() const {
    return op_.attributes.is_private && op_.imm<AtomicKind>() != AtomicKind::Exchange;
  }

  /// The atomics on a private array may be regrouped, and give nothing.
  Value* reduce_in_halves() {
    const auto kind = op_.imm<AtomicKind>();
    Value* all = gang_.vector(access_.value);
    Value* active = gang_.mask;
    while (all->type.lanes > 1) {
      const int half = all->type.lanes / 2;
      const auto part = [&](int first) {
        return half == 1 ? b_.emit(Opcode::Extract, element_, {all, b_.uint32(first)})
                         : gang_.permute(all, half, [&](int lane) { return first + lane; });
      };
      const auto is_set = [&](Value* bits) {
        return half == 1 ? b_.ne(b_.bit_and(bits, 1), 0) : gang_.unpack(bits, half);
      };
      Value* low = part(0);
      Value* high = part(half);
      // A Max or a Min passes over a NaN that it is given, but never replaces one.
      const bool skips_nan = element_.is_float() && kind != AtomicKind::Add;
      Value* both = updated_element(b_, kind, low, {.value = high});
      if (skips_nan) both = b_.select(b_.ne(low, low), high, both);
      Value* upper = b_.shr(active, half);
      all = b_.select(is_set(upper), b_.select(is_set(active), both, high), low);
      active = b_.bit_and(b_.bit_or(active, upper), (1U << half) - 1);
    }
    Values operands;
    for (const Value* operand : op_.operands) operands.push_back(gang_.held(operand));
    Access access = Access::of(op_.opcode, operands);
    access.lane = gang_.lowest_lane(gang_.mask);
    access.value = all;
    return emit_access(b_, op_, access), nullptr;
  }

  void prepare_readers() {
    for (const Value* operand : op_.operands) readers_.push_back(gang_.per_lane(operand));
  }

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

  Value* has_many_active_lanes() const {
    Value* count = b_.emit(Opcode::PopCount, DType::UInt32, {gang_.mask});
    return b_.le(gang_.lanes / gather_share, count);
  }

  /// The test that the index of each active lane is in bounds, and needs no wraparound.
  Value* are_below(const Value* index, Value* extent) {
    if (is_uniform(index)) return b_.is_index_below(gang_.held(index), extent);
    // Such an index has low bits below 2^31 only if it is equal to them.
    const bool is_narrow =
        index->range.within(min_of(DType::Int32), max_of(DType::UInt32)) ||
        (index->range.within(-(Int128{3} << 30), Int128{3} << 30) && extent->range.high <= 1 << 30);
    const DType dtype = is_narrow ? DType::UInt32 : DType::UInt64;
    Value* limit = b_.convert(is_narrow ? b_.min(extent, max_of(DType::Int32)) : extent, dtype);
    Value* all = gang_.vector_as(index, dtype);
    // A store is only made this way by a full gang.
    if (!access_.value) all = gang_.blend(dtype, gang_.mask, all, b_.constant(all->type, 0));
    if (is_narrow) all = gang_.in_one_register(Opcode::Max, all);
    return b_.eq(gang_.hold(b_.le(b_.splat(limit, all->type.lanes), all)), 0);
  }

  /// Whether it follows from positions by arithmetic alone, as a point of a warped image does.
  bool is_smooth(const Value* value, int depth = max_smooth_depth) const {
    if (!gang_.shape(value).is_varying) return true;
    const Op* op = value->op;
    return op && op->is_pure() && depth > 0 && !analysis::wraps_round(*op) &&
           op->opcode != Opcode::Xor && std::ranges::all_of(op->operands, [&](const Value* x) {
             return is_smooth(x, depth - 1);
           });
  }

  /// Guesses that later gangs go on in the same direction. The hardware sees no pattern in that.
  void prefetch_along(Value* base, Value* offsets) {
    const auto offset = [&](int lane) {
      return b_.emit(Opcode::Extract, DType::Int32, {offsets, b_.uint32(lane)});
    };
    Value* first = offset(0);
    Value* ahead = b_.offset(base, b_.mul(b_.sub(offset(gang_.lanes - 1), first), gangs_ahead));
    for (int lane = 0; lane < gang_.lanes; lane += lanes_per_prefetch)
      b_.append(Opcode::Prefetch, {b_.offset(ahead, offset(lane)), b_.boolean(false)});
  }

  /// Inactive lanes read the first element, which is there since the active ones are in bounds.
  Value* gather(Value* base, Value* offsets) {
    if (!result_) return nullptr;
    offsets = gang_.blend(DType::Int32, gang_.mask, offsets, b_.constant(offsets->type, 0));
    return b_.emit(Opcode::Gather, element_.with_lanes(gang_.lanes), {base, offsets});
  }

  Value* scatter(Value* base, Value* offsets) {
    const Gang::PerLane offset = gang_.spill(offsets);
    const Gang::PerLane value = gang_.per_lane(access_.value);
    const Gang::PerLane expected = access_.expected ? gang_.per_lane(access_.expected) : nullptr;
    const auto store = [&](Value* lane) {
      Value* address = b_.offset(base, offset(lane));
      Value* stored = value(lane);
      return emit_access(b_, op_, {address, lane, {}, stored, expected ? expected(lane) : nullptr});
    };
    return gang_.for_each_lane(result_, store, gang_.full_mask());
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
  if (access.can_combine()) return access.combined();
  return is_usual && access.can_use_offsets() ? access.by_offsets() : access.one_by_one();
}

} // namespace ws::cpu
