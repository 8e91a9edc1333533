// Constant evaluation. Each case must give the very bits that the emitted code would.

#include "ir/fold.h"
#include "ir/ranges.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ws::ir {
namespace {

template <typename Number> std::optional<bool> compare(Opcode opcode, Number a, Number b) {
  switch (opcode) {
  case Opcode::Eq: return a == b;
  case Opcode::Ne: return a != b;
  case Opcode::Lt: return a < b;
  case Opcode::Le: return a <= b;
  default: return std::nullopt;
  }
}

std::optional<Int128> integer_result(Opcode opcode, Int128 a, Int128 b, int bits) {
  const int count = b < 0 || b >= bits ? bits : static_cast<int>(b);
  switch (opcode) {
  case Opcode::Add: return a + b;
  case Opcode::Sub: return a - b;
  case Opcode::Mul: return static_cast<Int128>(static_cast<__uint128_t>(a) * b);
  case Opcode::FloorDiv: return b == 0 ? 0 : floor_divide(a, b);
  case Opcode::FloorMod: return b == 0 ? 0 : a - floor_divide(a, b) * b;
  case Opcode::And: return a & b;
  case Opcode::Or: return a | b;
  case Opcode::Xor: return a ^ b;
  case Opcode::Shl: return a << count;
  case Opcode::Shr: return a >> count;
  case Opcode::Min: return std::min(a, b);
  case Opcode::Max: return std::max(a, b);
  case Opcode::LeadingZeros:
    return a < 0 ? 0 : bits - static_cast<int>(std::bit_width(static_cast<uint64_t>(a)));
  case Opcode::TrailingZeros: return std::min(bits, std::countr_zero(static_cast<uint64_t>(a)));
  default: return std::nullopt;
  }
}

/// Only the exact functions: the others differ between math libraries.
std::optional<double> math_result(MathFunction function, double a, double b) {
  switch (function) {
  case MathFunction::Sqrt: return std::sqrt(a);
  case MathFunction::Fabs: return std::fabs(a);
  case MathFunction::Floor: return std::floor(a);
  case MathFunction::Ceil: return std::ceil(a);
  case MathFunction::Rint: return std::rint(a);
  case MathFunction::Trunc: return std::trunc(a);
  case MathFunction::Copysign: return std::copysign(a, b);
  case MathFunction::Remainder: return std::remainder(a, b);
  case MathFunction::Fmod: return std::fmod(a, b);
  default: return std::nullopt;
  }
}

/// Rounding these again from double to a narrower float is harmless: double has over twice the
/// digits.
std::optional<double> real_result(Opcode opcode, double a, double b, int64_t imm) {
  switch (opcode) {
  case Opcode::Add: return a + b;
  case Opcode::Sub: return a - b;
  case Opcode::Mul: return a * b;
  case Opcode::Div: return a / b;
  case Opcode::Neg: return -a;
  case Opcode::Min: return a == b && std::signbit(b) ? b : a == b ? a : std::fmin(a, b);
  case Opcode::Max: return a == b && std::signbit(a) ? b : a == b ? a : std::fmax(a, b);
  case Opcode::Math: return math_result(static_cast<MathFunction>(imm), a, b);
  default: return std::nullopt;
  }
}

Value* converted(Builder& builder, const Value& from, Type to) {
  if (!from.type.is_float()) return builder.constant(to, from.integer());
  if (to.is_float()) return builder.real(to, from.real);
  if (std::isnan(from.real)) return builder.constant(to, 0);
  const auto whole = static_cast<Int128>(std::clamp(from.real, -0x1p100, 0x1p100));
  return builder.constant(to, std::clamp(whole, min_of(to.dtype), max_of(to.dtype)));
}

} // namespace

Value* evaluate(Builder& builder, Opcode opcode, Type type, const Values& operands,
                const Attributes& attributes) {
  const Value& a = *operands.front();
  const Value& b = *operands.back();
  if (opcode == Opcode::Convert) return converted(builder, a, type);
  if (a.type.is_float()) {
    if (const auto truth = compare(opcode, a.real, b.real)) return builder.boolean(*truth);
    const auto result = real_result(opcode, a.real, b.real, attributes.imm);
    return result ? builder.real(type, *result) : nullptr;
  }
  if (const auto truth = compare(opcode, a.integer(), b.integer())) return builder.boolean(*truth);
  const auto result = integer_result(opcode, a.integer(), b.integer(), bits_of(type.dtype));
  return result ? builder.constant(type, *result) : nullptr;
}

} // namespace ws::ir
