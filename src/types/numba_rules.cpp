// Numba's typing: integer arithmetic is 64-bit, and Python numbers are int64 and float64.

#include "types/typing_rules.h"

#include <algorithm>

namespace ws {
namespace {

constexpr ScalarType int64{DType::Int64};
constexpr ScalarType uint64{DType::UInt64};
constexpr ScalarType float32{DType::Float32};
constexpr ScalarType float64{DType::Float64};

class NumbaRules final : public TypingRules {
public:
  ScalarType python_int() const override { return int64; }
  ScalarType python_float() const override { return float64; }
  ScalarType index(DType dtype) const override { return {dtype}; }

  ScalarType adopt(ScalarType type) const override {
    return type.is_weak() ? python_number(type.dtype) : ScalarType{type.dtype};
  }

  ScalarType unify(ScalarType a, ScalarType b) const override {
    if (is_complex(a.dtype) || is_complex(b.dtype))
      return complex_of(unify(component_of(a), component_of(b)));
    if (!is_float(a.dtype) && !is_float(b.dtype))
      return {common_integer(a.dtype, b.dtype).value_or(DType::Float64)};
    const auto bits_to_hold = [](ScalarType type) {
      return is_float(type.dtype) ? bits_of(type.dtype) : 2 * bits_of(type.dtype);
    };
    const int bits = std::max(bits_to_hold(a), bits_to_hold(b));
    if (bits > 32) return float64;
    if (bits == 32 || (is_float(a.dtype) && is_float(b.dtype) && a != b)) return float32;
    return is_float(a.dtype) ? a : b;
  }

  std::optional<ScalarType> unary(UnaryOperator op, ScalarType operand) const override {
    if (op == UnaryOperator::Invert && is_inexact(operand.dtype)) return std::nullopt;
    if (op == UnaryOperator::Invert && operand.dtype == DType::Bool) return operand;
    if (!is_inexact(operand.dtype)) return widened(operand);
    return op == UnaryOperator::Plus ? inexact_without_half(operand) : operand;
  }

  std::optional<ScalarType> binary(BinaryOperator op, ScalarType left,
                                   ScalarType right) const override {
    if (is_inexact(left.dtype) || is_inexact(right.dtype)) return inexact_binary(op, left, right);
    if (op == BinaryOperator::Divide) return float64;
    if (is_shift(op)) return widened(left);
    if (is_bitwise(op) && left.dtype == DType::Bool && right.dtype == DType::Bool) return left;
    return is_unsigned(left.dtype) && is_unsigned(right.dtype) ? uint64 : int64;
  }

  ScalarType inexact(ScalarType type) const override {
    return is_inexact(type.dtype) ? type : float64;
  }

  ScalarType inexact_without_half(ScalarType type) const override {
    return is_half(type.dtype) ? float32 : inexact(type);
  }

  ScalarType narrowest_inexact(ScalarType type) const override {
    return unify(as_signed(type), float32);
  }

  ScalarType integral(ScalarType type) const override {
    return is_integer(type.dtype) ? type : int64;
  }

  ScalarType rounded(ScalarType type) const override { return inexact(type); }
  ScalarType nearest(ScalarType /*type*/) const override { return int64; }

  ScalarType shuffled(ScalarType type) const override {
    if (type.dtype == DType::UInt32) return int64;
    if (is_half(type.dtype)) return float32;
    return bits_of(type.dtype) < 32 ? ScalarType{DType::Int32} : type;
  }

  ScalarType range_element(std::span<const ScalarType> bounds) const override {
    const auto fits_int32 = [](ScalarType bound) {
      return common_integer(bound.dtype, DType::Int32) == DType::Int32;
    };
    if (std::ranges::all_of(bounds, fits_int32)) return {DType::Int32};
    const auto is_unsigned_bound = [](ScalarType bound) { return is_unsigned(bound.dtype); };
    const bool has_uint64 = std::ranges::find(bounds, uint64) != bounds.end();
    return has_uint64 && std::ranges::all_of(bounds, is_unsigned_bound) ? uint64 : int64;
  }

  bool extrema_propagate_nan() const override { return false; }
  bool allows_negative_powers() const override { return true; }
  bool truncates_bounds() const override { return true; }
  bool has_float16_quirks() const override { return true; }
  bool prints_fixed_decimals() const override { return true; }

private:
  static ScalarType widened(ScalarType type) { return is_unsigned(type.dtype) ? uint64 : int64; }

  /// Unlike unification, Numba's arithmetic takes an unsigned integer through a wider signed one.
  ScalarType as_signed(ScalarType type) const {
    return is_unsigned(type.dtype) ? unify(type, {DType::Int8}) : type;
  }

  std::optional<ScalarType> inexact_binary(BinaryOperator op, ScalarType left,
                                           ScalarType right) const {
    const ScalarType common = unify(as_signed(left), as_signed(right));
    if (!is_defined_for(op, common.dtype)) return std::nullopt;
    if (op != BinaryOperator::Power) return is_flooring(op) ? inexact_without_half(common) : common;
    return inexact_without_half(is_float(left.dtype) && !is_inexact(right.dtype) ? left : common);
  }
};

} // namespace

const TypingRules& numba_rules() {
  static const NumbaRules rules;
  return rules;
}

} // namespace ws
