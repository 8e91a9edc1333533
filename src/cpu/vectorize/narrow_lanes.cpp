// Python's integers are 64 bits wide, but most of them are small. An op is done in narrower lanes
// where the ranges of its active lanes allow:
//
//   total = int64(a[i]) + int64(b[i])     =>     total = int64(int16(a[i]) + int16(b[i]))
//
// The next op takes the narrow vector from under the widening, which then is never run.

#include "cpu/vectorize/gang.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr std::array narrow_dtypes{DType::Int8,   DType::UInt8, DType::Int16,
                                   DType::UInt16, DType::Int32, DType::UInt32};

bool is_division(const Op& op) {
  return op.opcode == Opcode::FloorDiv || op.opcode == Opcode::FloorMod;
}

bool needs_whole_operands(const Op& op) {
  constexpr std::array opcodes{Opcode::Min, Opcode::Max, Opcode::Eq, Opcode::Ne,
                               Opcode::Lt,  Opcode::Le,  Opcode::Shr};
  return is_division(op) || std::ranges::count(opcodes, op.opcode) > 0;
}

/// Packing lanes costs more than it saves, unless they are 64 bits wide.
int least_useful_bits(const Gang& gang, const Op& op, std::span<Value* const> operands) {
  const bool lacks_byte_form =
      op.opcode == Opcode::Mul || op.opcode == Opcode::Shl || op.opcode == Opcode::Shr;
  int bits = lacks_byte_form ? 16 : 8;
  if (is_division(op) || (op.opcode == Opcode::Shr && gang.shape(operands[1]).is_varying))
    bits = 32;
  for (const Value* operand : operands) {
    if (!gang.shape(operand).is_varying) continue;
    const Value* held = gang.held(operand);
    const Op* widening = defined_by(held, Opcode::Convert);
    if (widening && widening->operands[0]->type.is_integral()) held = widening->operands[0];
    bits = std::max(bits, std::min(bits_of(held->type.dtype), 32));
  }
  // With no vector to go by, it probably meets floats or int32s later.
  const auto is_varying = [&](const Value* operand) { return gang.shape(operand).is_varying; };
  return op.opcode == Opcode::Select || std::ranges::any_of(operands, is_varying) ? bits : 32;
}

/// Vector units cannot divide integers, but a float64 holds the quotient of two int32s well enough.
Value* divide_as_floats(const Gang& gang, const Op& op) {
  Builder& b = gang.b;
  const Value* divisor = op.operands[1];
  Value* x = gang.vector_as(op.operands[0], DType::Int32);
  Value* y = gang.vector_as(divisor, DType::Int32);
  Value* real = b.convert(x, DType::Float64);
  if (gang.shape(divisor).is_uniform() && divisor->range.low >= 0) {
    // The half keeps the product clear of whole numbers, which rounding could cross.
    Value* reciprocal = b.div(1, b.convert(gang.held(divisor), DType::Float64));
    real = b.mul(b.add(real, b.real(real->type, 0.5)), b.splat(reciprocal, gang.lanes));
  } else {
    real = b.div(real, b.convert(y, DType::Float64));
  }
  if (hull(op.operands[0]->range, divisor->range).low < 0)
    real = b.math(MathFunction::Floor, {real});
  Value* result = b.emit(Opcode::Convert, x->type, {real}, Attributes::of(ConvertKind::InRange));
  if (op.opcode == Opcode::FloorMod) result = b.sub(x, b.mul(result, y));
  return divisor->range.low > 0 ? result : b.select(b.eq(y, 0), 0, result);
}

} // namespace

std::optional<DType> narrowest_dtype(Range range, int least_bits) {
  for (const DType dtype : narrow_dtypes)
    if (bits_of(dtype) >= least_bits && range.fits(dtype)) return dtype;
  return std::nullopt;
}

bool works_on_low_bits(const Op& op) {
  constexpr std::array opcodes{Opcode::Add, Opcode::Sub, Opcode::Mul,   Opcode::And,
                               Opcode::Or,  Opcode::Xor, Opcode::Select};
  return op.opcode == Opcode::Shl ? op.operands[1]->range.within(0, 31)
                                  : std::ranges::count(opcodes, op.opcode) > 0;
}

Value* in_narrow_lanes(const Gang& gang, const Op& op) {
  if (op.operands.empty()) return nullptr;
  const Type type = op.operands.back()->type;
  const Value* result = op.result();
  if (!type.is_integral() || type.is_bool()) return nullptr;
  if (op.opcode == Opcode::Convert && type.bytes() == 8) {
    if (result->type.is_integral() && result->type.bytes() < 8)
      return gang.vector_as(op.operands[0], result->type.dtype);
    if (!op.operands[0]->range.fits(DType::Int32)) return nullptr;
    return gang.b.convert(gang.vector_as(op.operands[0], DType::Int32), result->type.dtype);
  }
  if (!works_on_low_bits(op) && !needs_whole_operands(op)) return nullptr;

  const auto numbers = std::span(op.operands).last(2);
  Range range = result->type.is_bool() ? numbers[0]->range : result->range;
  if (needs_whole_operands(op)) range = hull(range, hull(numbers[0]->range, numbers[1]->range));
  if (is_division(op) && !numbers[1]->is_constant() &&
      range.within(-max_of(DType::Int32), max_of(DType::Int32)))
    return gang.b.convert(divide_as_floats(gang, op), type.dtype);

  const std::optional<DType> dtype = narrowest_dtype(range, least_useful_bits(gang, op, numbers));
  if (!dtype || bits_of(*dtype) >= bits_of(type.dtype)) return nullptr;
  Value* x = gang.vector_as(numbers[0], *dtype);
  Value* y = gang.vector_as(numbers[1], *dtype);
  if (op.opcode != Opcode::Select)
    return gang.b.convert(gang.b.binary(op.opcode, x, y), result->type.dtype);
  const Value* condition = op.operands[0];
  Value* chooser =
      gang.shape(condition).is_uniform() ? gang.held(condition) : gang.vector(condition);
  return gang.b.convert(gang.b.select(chooser, x, y), type.dtype);
}

} // namespace ws::cpu
