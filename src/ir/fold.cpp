// Algebraic identities that hold for one op, given its operands' ranges.

#include "ir/fold.h"

#include <algorithm>
#include <bit>

namespace ws::ir {
namespace {

bool is_commutative(Opcode opcode) {
  constexpr std::array commutative{Opcode::Add, Opcode::Mul, Opcode::And, Opcode::Or, Opcode::Xor,
                                   Opcode::Min, Opcode::Max, Opcode::Eq,  Opcode::Ne};
  return std::ranges::find(commutative, opcode) != commutative.end();
}

/// The number that every lane holds, if the range says so.
std::optional<Int128> known(const Value* value) {
  if (value->range.low != value->range.high) return std::nullopt;
  return value->range.low;
}

bool is_power_of_two(Int128 number) { return number > 0 && (number & (number - 1)) == 0; }

Value* fold_with_constant(Builder& b, Opcode opcode, Value* x, Int128 number) {
  const bool all_ones = number == wrap_to(x->type.dtype, -1);
  const Op* inner = defined_by(x, opcode);
  const std::optional<Int128> inner_number = inner ? known(inner->operands[1]) : std::nullopt;
  switch (opcode) {
  case Opcode::Add:
    if (inner_number) return b.add(inner->operands[0], *inner_number + number);
    return number == 0 ? x : nullptr;
  case Opcode::Sub:
    // For an unsigned type the negated constant would be huge, and the sum's range would be lost.
    if (is_signed(x->type.dtype)) return b.add(x, -number);
    return number == 0 ? x : nullptr;
  case Opcode::Xor:
    if (inner_number) return b.bit_xor(inner->operands[0], *inner_number ^ number);
    return number == 0 ? x : nullptr;
  case Opcode::Or:
    if (all_ones) return b.constant(x->type, number);
    return number == 0 ? x : nullptr;
  case Opcode::Shl:
  case Opcode::Shr: return number == 0 ? x : nullptr;
  case Opcode::Mul: return number == 1 ? x : nullptr;
  case Opcode::And:
    return all_ones || (is_power_of_two(number + 1) && x->range.within(0, number)) ? x : nullptr;
  case Opcode::FloorDiv:
    if (!is_power_of_two(number)) return nullptr;
    return b.shr(x, std::countr_zero(static_cast<uint64_t>(number)));
  case Opcode::FloorMod: return is_power_of_two(number) ? b.bit_and(x, number - 1) : nullptr;
  default: return nullptr;
  }
}

Value* fold_division(Builder& b, Opcode opcode, Value* x, Value* y) {
  if (opcode == Opcode::FloorMod && x->range.within(0, y->range.low - 1)) return x;
  // 64-bit division is several times slower on every target.
  const Range both = hull(x->range, y->range);
  const DType dtype = both.low >= 0 ? DType::UInt32 : DType::Int32;
  if (bits_of(x->type.dtype) < 64 || !both.fits(dtype) || both.low == min_of(DType::Int32))
    return nullptr;
  Value* narrow = b.convert(x, dtype);
  return b.convert(b.binary(opcode, narrow, b.convert(y, dtype)), x->type.dtype);
}

Value* fold_integer_binary(Builder& b, Opcode opcode, Type type, Values& operands) {
  if (is_commutative(opcode) && known(operands[0])) std::swap(operands[0], operands[1]);
  Value* x = operands[0];
  Value* y = operands[1];
  if (const std::optional<Int128> number = known(y))
    if (Value* folded = fold_with_constant(b, opcode, x, *number)) return folded;

  switch (opcode) {
  case Opcode::FloorDiv:
  case Opcode::FloorMod: return fold_division(b, opcode, x, y);
  case Opcode::Min:
  case Opcode::Max:
    if (x->range.high <= y->range.low) return opcode == Opcode::Min ? x : y;
    if (y->range.high <= x->range.low) return opcode == Opcode::Min ? y : x;
    return nullptr;
  case Opcode::And:
  case Opcode::Or: return x == y ? x : nullptr;
  case Opcode::Eq:
  case Opcode::Le: return x == y ? b.constant(type, 1) : nullptr;
  case Opcode::Sub:
  case Opcode::Xor:
  case Opcode::Ne:
  case Opcode::Lt: return x == y ? b.constant(type, 0) : nullptr;
  default: return nullptr;
  }
}

Value* fold_select(Builder& b, Value* condition, Value* yes, Value* no) {
  if (const std::optional<Int128> truth = known(condition)) return *truth != 0 ? yes : no;
  if (yes == no) return yes;
  if (!yes->type.is_bool() || condition->type != yes->type) return nullptr;
  if (known(no) == 0 || no == condition) return b.bit_and(condition, yes);
  if (known(yes) == 1 || yes == condition) return b.bit_or(condition, no);
  return nullptr;
}

Value* fold_convert(Builder& b, Value* x, Type to) {
  if (x->type == to) return x;
  if (to.is_bool()) return b.ne(x, 0);
  if (!x->type.is_integral()) return nullptr;
  if (to.is_float()) {
    // Vector units before AVX-512 convert only from int32.
    if (bits_of(x->type.dtype) < 64 || !x->range.fits(DType::Int32)) return nullptr;
    return b.convert(b.convert(x, DType::Int32), to.dtype);
  }
  const Op* inner = defined_by(x, Opcode::Convert);
  if (!inner || !inner->operands[0]->type.is_integral()) return nullptr;
  Value* original = inner->operands[0];
  const bool keeps_low_bits = bits_of(to.dtype) <= bits_of(x->type.dtype);
  return keeps_low_bits || original->range.fits(x->type.dtype) ? b.convert(original, to.dtype)
                                                               : nullptr;
}

/// The bool vector that `bits` was packed from, through any bitwise logic; or null.
Value* fold_unpack(Builder& b, Value* bits, Type type, int depth = 0) {
  if (bits->is(0)) return b.constant(type, 0);
  if (bits->is((Int128{1} << type.lanes) - 1)) return b.constant(type, 1);
  const Op* op = bits->op;
  if (!op || depth == 4) return nullptr;
  if (op->opcode == Opcode::Pack) return op->operands[0]->type == type ? op->operands[0] : nullptr;
  if (op->opcode != Opcode::And && op->opcode != Opcode::Or && op->opcode != Opcode::Xor)
    return nullptr;
  Value* left = fold_unpack(b, op->operands[0], type, depth + 1);
  Value* right = left ? fold_unpack(b, op->operands[1], type, depth + 1) : nullptr;
  return right ? b.binary(op->opcode, left, right) : nullptr;
}

} // namespace

Value* fold(Builder& b, Opcode opcode, Type type, Values& operands, const Attributes& attributes) {
  if (operands.empty()) return nullptr;
  Value* first = operands[0];
  switch (opcode) {
  case Opcode::Select: return fold_select(b, first, operands[1], operands[2]);
  case Opcode::Slopes: return std::ranges::all_of(operands, &Value::is_constant) ? first : nullptr;
  case Opcode::Bitcast: return first->type == type ? first : nullptr;
  case Opcode::Offset: return known(operands[1]) == 0 ? first : nullptr;
  case Opcode::Unpack: return fold_unpack(b, first, type);
  case Opcode::Assume: {
    const bool adds_nothing = first->range.within(operands[1]->range.low, operands[2]->range.high);
    return adds_nothing || first->is_constant() ? first : nullptr;
  }
  case Opcode::Convert:
    if (Value* folded = fold_convert(b, first, type)) return folded;
    break;
  default: break;
  }
  if (std::ranges::all_of(operands, &Value::is_constant))
    return evaluate(b, opcode, type, operands, attributes);
  if (operands.size() == 2 && first->type.is_integral() && first->type == operands[1]->type)
    return fold_integer_binary(b, opcode, type, operands);
  return nullptr;
}

} // namespace ws::ir
