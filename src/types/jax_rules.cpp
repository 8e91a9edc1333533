// JAX's promotion lattice, with two additions for kernels. Arrays are written in place, so a
// 64-bit operand keeps its width even with x64 off; and positions have the index type.

#include "types/typing_rules.h"

#include <algorithm>

namespace ws {
namespace {

constexpr ScalarType index_type{DType::Int64, Strength::Index};

class JaxRules final : public TypingRules {
public:
  explicit JaxRules(Precision precision) : precision_(precision) {}

  ScalarType python_int() const override { return {DType::Int64, Strength::Weak}; }

  ScalarType python_float() const override {
    const bool wide = precision_.x64 || precision_.wide_weak_floats;
    return {wide ? DType::Float64 : DType::Float32, Strength::Weak};
  }

  ScalarType index(DType /*dtype*/) const override { return index_type; }
  ScalarType adopt(ScalarType type) const override { return type; }

  ScalarType unify(ScalarType a, ScalarType b) const override {
    if (is_complex(a.dtype) || is_complex(b.dtype))
      return complex_of(unify(component_of(a), component_of(b)));
    if (rank(a) > rank(b)) std::swap(a, b);
    if (b.strength == Strength::Index && a.strength == Strength::Strong && bits_of(a.dtype) == 64)
      return a;
    if (rank(a) < rank(b) || a == b) return b;
    if (is_half(a.dtype) && is_half(b.dtype)) return {DType::Float32};
    if (is_float(a.dtype)) return bits_of(a.dtype) > bits_of(b.dtype) ? a : b;

    const std::optional<DType> common = common_integer(a.dtype, b.dtype);
    if (!common) return python_float();
    const bool widened_to_64 = common == DType::Int64 && a.dtype != common && b.dtype != common;
    return {widened_to_64 && !precision_.x64 ? DType::Int32 : *common};
  }

  std::optional<ScalarType> unary(UnaryOperator op, ScalarType operand) const override {
    if (op == UnaryOperator::Invert && is_inexact(operand.dtype)) return std::nullopt;
    if (op == UnaryOperator::Negate && operand.dtype == DType::Bool) return std::nullopt;
    return operand;
  }

  std::optional<ScalarType> binary(BinaryOperator op, ScalarType left,
                                   ScalarType right) const override {
    const ScalarType common = unify(left, right);
    if (op == BinaryOperator::Divide) return inexact(common);
    if (!is_defined_for(op, common.dtype)) return std::nullopt;
    if (common.dtype != DType::Bool || is_bitwise(op)) return common;
    if (op == BinaryOperator::Add || op == BinaryOperator::Multiply) return common;
    if (op == BinaryOperator::Subtract) return std::nullopt;
    return ScalarType{DType::Int32};
  }

  ScalarType inexact(ScalarType type) const override {
    if (is_inexact(type.dtype)) return type;
    if (type.strength != Strength::Strong) return python_float();
    return {bits_of(type.dtype) == 64 ? DType::Float64 : DType::Float32};
  }

  ScalarType inexact_without_half(ScalarType type) const override { return inexact(type); }
  ScalarType narrowest_inexact(ScalarType type) const override { return inexact(type); }

  ScalarType integral(ScalarType type) const override {
    return is_integer(type.dtype) && bits_of(type.dtype) == 64 ? type : python_int();
  }

  ScalarType rounded(ScalarType type) const override { return type; }
  ScalarType nearest(ScalarType type) const override { return type; }
  ScalarType shuffled(ScalarType type) const override { return type; }

  ScalarType range_element(std::span<const ScalarType> bounds) const override {
    const bool may_be_large = std::ranges::any_of(
        bounds, [](ScalarType bound) { return !bound.is_weak() && bits_of(bound.dtype) == 64; });
    return may_be_large ? index_type : python_int();
  }

  bool extrema_propagate_nan() const override { return true; }
  bool allows_negative_powers() const override { return false; }
  bool truncates_bounds() const override { return false; }
  bool has_float16_quirks() const override { return false; }
  bool prints_fixed_decimals() const override { return false; }

private:
  /// Between two ranks of the lattice, the higher one wins outright.
  static int rank(ScalarType type) {
    if (type.dtype == DType::Bool) return 0;
    if (is_float(type.dtype)) return type.is_weak() ? 4 : 5;
    if (type.strength == Strength::Index) return 3;
    return type.is_weak() ? 1 : 2;
  }

  Precision precision_;
};

} // namespace

const TypingRules& jax_rules(Precision precision) {
  static const JaxRules narrow({});
  static const JaxRules wide_floats({.wide_weak_floats = true});
  static const JaxRules x64({.x64 = true});
  if (precision.x64) return x64;
  return precision.wide_weak_floats ? wide_floats : narrow;
}

} // namespace ws
