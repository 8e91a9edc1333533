// Pure ops for a gang.

#include "analysis/loops.h"
#include "cpu/vectorize/gang.h"

#include <bit>

namespace ws::cpu {
namespace {

using namespace ir;

/// Before AVX-512 these have no vector instruction, and LLVM writes them out for every lane.
bool converts_wide_integer(const Op& op) {
  if (op.opcode != Opcode::Convert) return false;
  const auto [from, to] = std::pair(op.operands[0]->type, op.result()->type);
  return from.is_float() != to.is_float() && (from.is_float() ? to : from).bytes() == 8;
}

Value* widen_to_vectors(const Gang& gang, const Op& op) {
  if (Value* narrow = in_narrow_lanes(gang, op)) return gang.hold(narrow);
  if (gang.prefers_short_code && converts_wide_integer(op)) {
    const Gang::PerLane operand = gang.per_lane(op.operands[0]);
    const Type type = op.result()->type;
    return gang.for_each_lane(
        type, [&](Value* lane) { return gang.b.convert(operand(lane), type.dtype); });
  }
  Values operands;
  for (const Value* operand : op.operands) {
    const bool stays_scalar =
        op.opcode == Opcode::Select && operands.empty() && gang.shape(operand).is_uniform();
    operands.push_back(stays_scalar ? gang.held(operand) : gang.vector(operand));
  }
  const Type type = op.result()->type.with_lanes(gang.lanes);
  return gang.hold(gang.b.emit(op.opcode, type, std::move(operands), op.attributes));
}

/// `limit - first` as a uint64, for a limit that is not below `first`.
Value* distance(Builder& b, Value* first, Value* limit) {
  return b.convert(b.convert(b.sub(limit, first), unsigned_of(first->type.dtype)), DType::UInt64);
}

/// The lanes k for which `first + k < limit`, or `<=`, if that sum never wraps.
Value* lanes_below(const Gang& gang, Value* first, Value* limit, bool or_equal) {
  Builder& b = gang.b;
  const int extra = or_equal ? 1 : 0;
  Value* count = b.add(b.min(distance(b, first, limit), gang.lanes - extra), extra);
  Value* bits = b.convert(b.sub(b.shl(1, count), 1), DType::UInt32);
  return b.select(or_equal ? b.le(first, limit) : b.lt(first, limit), bits, 0);
}

/// A comparison of consecutive numbers with a uniform limit needs no vector.
Value* compare_consecutive(const Gang& gang, const Op& op, bool limit_is_left) {
  Builder& b = gang.b;
  const Value* numbers = op.operands[limit_is_left ? 1 : 0];
  Value* first = gang.held(numbers);
  Value* limit = gang.held(op.operands[limit_is_left ? 0 : 1]);
  if (op.opcode == Opcode::Eq || op.opcode == Opcode::Ne) {
    Value* bit = b.convert(b.shl(1, b.min(distance(b, first, limit), gang.lanes)), DType::UInt32);
    bit = b.bit_and(bit, gang.full_mask());
    return op.opcode == Opcode::Eq ? bit : b.bit_xor(bit, gang.full_mask());
  }

  const auto count_lanes = [&] {
    Value* below = lanes_below(gang, first, limit, (op.opcode == Opcode::Le) != limit_is_left);
    return Values{limit_is_left ? b.bit_xor(below, gang.full_mask()) : below};
  };
  if (analysis::lanes_never_wrap(*numbers, gang.shape(numbers), gang.lanes))
    return count_lanes()[0];
  Value* fits = b.le(first, max_of(first->type.dtype) - (gang.lanes - 1));
  return b.branch(
      fits, count_lanes, [&] { return Values{widen_to_vectors(gang, op)}; }, Hint::Likely)[0];
}

/// Numbers that count down are compared as their complements, which count up.
Value* compare_descending(const Gang& gang, const Op& op, bool limit_is_left) {
  Builder& b = gang.b;
  Value* first = b.bit_not(gang.held(op.operands[limit_is_left ? 1 : 0]));
  Value* limit = b.bit_not(gang.held(op.operands[limit_is_left ? 0 : 1]));
  Value* below = lanes_below(gang, first, limit, (op.opcode == Opcode::Le) == limit_is_left);
  return limit_is_left ? below : b.bit_xor(below, gang.full_mask());
}

/// The lanes k for which `(first + k) & bits` is zero, if `first` is a multiple of the gang's size.
Value* lanes_without(const Gang& gang, Value* first, Value* bits) {
  Builder& b = gang.b;
  Value* found = gang.full_mask();
  for (int bit = 1; bit < gang.lanes; bit *= 2) {
    Value* lower_lanes = b.uint32(UINT32_MAX / ((1U << bit) + 1));
    found =
        b.bit_and(found, b.select(b.eq(b.bit_and(bits, bit), 0), gang.full_mask(), lower_lanes));
  }
  return b.select(b.eq(b.bit_and(first, bits), 0), found, 0);
}

/// The uniform operand, if `value` is this op on that and on the numbers of an aligned gang.
const Value* against_aligned(const Gang& gang, const Value* value, Opcode opcode,
                             const Value*& numbers) {
  const Op* op = defined_by(analysis::without_assumptions(value), opcode);
  for (size_t side = 0; op && side < 2; ++side) {
    const analysis::Shape shape = gang.shape(numbers = op->operands[side]);
    if (shape.stride == 1 &&
        shape.low_zeros >= std::countr_zero(static_cast<unsigned>(gang.lanes)) &&
        gang.shape(op->operands[1 - side]).is_uniform())
      return op->operands[1 - side];
  }
  return nullptr;
}

/// `t & bits == 0` and `t < t ^ bits`, by which sorting networks and FFTs pair their threads, need
/// no vector. Null for other comparisons.
Value* compare_bits(const Gang& gang, const Op& op) {
  Builder& b = gang.b;
  const Value* numbers = nullptr;
  if ((op.opcode == Opcode::Eq || op.opcode == Opcode::Ne) && op.operands[1]->is(0)) {
    const Value* bits = against_aligned(gang, op.operands[0], Opcode::And, numbers);
    Value* zero = bits ? lanes_without(gang, gang.held(numbers), gang.held(bits)) : nullptr;
    return zero && op.opcode == Opcode::Ne ? b.bit_xor(zero, gang.full_mask()) : zero;
  }
  for (size_t side = 0; op.opcode == Opcode::Lt && side < 2; ++side) {
    const Value* bits = against_aligned(gang, op.operands[side], Opcode::Xor, numbers);
    if (!bits || bits->range.low < 0 ||
        analysis::without_assumptions(numbers) !=
            analysis::without_assumptions(op.operands[1 - side]))
      continue;
    // The highest bit that is flipped decides.
    Value* flips = gang.held(bits);
    Value* highest = b.shl(1, b.sub(bits_of(flips->type.dtype) - 1,
                                    b.emit(Opcode::LeadingZeros, flips->type, {flips})));
    Value* rising = lanes_without(gang, gang.held(numbers), highest);
    return side == 0 ? b.bit_xor(rising, gang.full_mask()) : b.select(b.eq(flips, 0), 0, rising);
  }
  return nullptr;
}

Value* vectorize_predicate(const Gang& gang, const Op& op) {
  const Values& operands = op.operands;
  if (operands[0]->type.is_bool() && (op.opcode == Opcode::Eq || op.opcode == Opcode::Ne)) {
    Value* left = gang.bits(operands[0]);
    Value* differ = gang.b.bit_xor(left, gang.bits(operands[1]));
    return op.opcode == Opcode::Ne ? differ : gang.b.bit_xor(differ, gang.full_mask());
  }
  if (Value* bits = compare_bits(gang, op)) return bits;
  switch (op.opcode) {
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor: {
    Value* left = gang.bits(operands[0]);
    return gang.b.binary(op.opcode, left, gang.bits(operands[1]));
  }
  case Opcode::Select: {
    Value* condition = gang.bits(operands[0]);
    Value* chosen = gang.bits(operands[1]);
    return gang.blend(DType::Bool, condition, chosen, gang.bits(operands[2]));
  }
  default:
    for (const size_t side : {0, 1}) {
      if (operands.size() != 2 || !gang.shape(operands[1 - side]).is_uniform()) continue;
      const analysis::Shape shape = gang.shape(operands[side]);
      if (shape.stride == 1) return compare_consecutive(gang, op, side == 1);
      if (shape.stride == -1 && (op.opcode == Opcode::Lt || op.opcode == Opcode::Le) &&
          analysis::lanes_never_wrap(*operands[side], shape, gang.lanes))
        return compare_descending(gang, op, side == 1);
    }
    return widen_to_vectors(gang, op);
  }
}

/// For a test that int32 lanes lie below one power of two, all of those lanes ORed together.
Value* all_tested_bits(const Gang& gang, const Value* condition, Int128& limit) {
  if (const Op* both = defined_by(condition, Opcode::And)) {
    Value* first = all_tested_bits(gang, both->operands[0], limit);
    Value* second = first ? all_tested_bits(gang, both->operands[1], limit) : nullptr;
    return second ? gang.b.bit_or(first, second) : nullptr;
  }
  const Op* below = defined_by(condition, Opcode::Lt);
  if (!below || below->operands[0]->type != DType::UInt32 || !below->operands[1]->is_constant())
    return nullptr;
  const Int128 own = below->operands[1]->integer();
  if (!std::has_single_bit(static_cast<uint64_t>(own)) || (limit != 0 && limit != own))
    return nullptr;
  return limit = own, gang.vector(below->operands[0]);
}

} // namespace

Value* holds_in_all_lanes(const Gang& gang, const Value* condition) {
  Builder& b = gang.b;
  // Of numbers that count up, the last lane's speaks for all.
  if (const Op* below = defined_by(condition, Opcode::Lt)) {
    const Value* numbers = below->operands[0];
    const analysis::Shape shape = gang.shape(numbers);
    if (shape.stride > 0 && gang.shape(below->operands[1]).is_uniform()) {
      const Int128 travel = Int128{shape.stride} * (gang.lanes - 1);
      Value* first = gang.held(numbers);
      if (travel <= max_of(first->type.dtype)) {
        Value* fits = analysis::lanes_never_wrap(*numbers, shape, gang.lanes)
                          ? b.boolean(true)
                          : b.le(first, max_of(first->type.dtype) - travel);
        return b.bit_and(fits, b.lt(b.add(first, travel), gang.held(below->operands[1])));
      }
    }
  }
  Int128 limit = 0;
  // Inactive lanes are tested too, since they are usually small, and it saves a mask.
  if (Value* bits = all_tested_bits(gang, condition, limit)) {
    Value* high_bits = b.bit_and(gang.in_one_register(Opcode::Or, bits), -limit);
    return b.eq(gang.hold(b.ne(high_bits, 0)), 0);
  }
  return b.eq(b.bit_and(gang.mask, b.bit_not(gang.bits(condition))), 0);
}

Value* vectorize_arithmetic(const Gang& gang, const Op& op) {
  const Value* result = op.result();
  const analysis::Shape shape = gang.shape(result);
  if (op.opcode == Opcode::GangLane) return gang.b.constant(result->type, 0);
  // The promise was made for active lanes only.
  if (op.opcode == Opcode::Assume && !shape.is_uniform()) return gang.held(op.operands[0]);
  if (shape.is_varying)
    return result->type.is_bool() ? vectorize_predicate(gang, op) : widen_to_vectors(gang, op);

  Values bases;
  for (const Value* operand : op.operands) bases.push_back(gang.held(operand));
  return gang.b.emit(op.opcode, result->type, std::move(bases), op.attributes);
}

} // namespace ws::cpu
