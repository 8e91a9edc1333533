#pragma once

#include "types/operators.h"
#include "types/scalar_type.h"

#include <span>

namespace ws {

/// `ws.jit` follows JAX, `cuda.jit` follows Numba.
enum class Dialect : uint8_t { Jax, Numba };

/// Which of JAX's defaults are 64 bits wide. Numba's rules ignore this.
struct Precision {
  bool x64 = false;
  bool wide_weak_floats = false; ///< Set in a kernel that was handed a float64.
};

/// Everything on which the two dialects disagree about types. An empty result is a type error.
class TypingRules {
public:
  virtual ~TypingRules() = default;

  /// The type of a Python int or float.
  virtual ScalarType python_int() const = 0;
  virtual ScalarType python_float() const = 0;
  /// The type of a Python number that Python itself holds as `dtype`.
  ScalarType python_number(DType dtype) const {
    if (is_complex(dtype)) return complex_of(python_float());
    return is_float(dtype) ? python_float() : python_int();
  }
  /// The type of a position or an extent that Numba gives as `dtype`.
  virtual ScalarType index(DType dtype) const = 0;
  /// The type here of a value that comes from a function of either dialect.
  virtual ScalarType adopt(ScalarType type) const = 0;

  /// The type of a variable that is assigned both.
  virtual ScalarType unify(ScalarType a, ScalarType b) const = 0;
  /// The type of the result. An integer is widened to it only after the operator.
  virtual std::optional<ScalarType> unary(UnaryOperator op, ScalarType operand) const = 0;
  /// The type of the result, in which the operator is also computed.
  virtual std::optional<ScalarType> binary(BinaryOperator op, ScalarType left,
                                           ScalarType right) const = 0;
  /// The float or complex type in which a math function treats `type`.
  virtual ScalarType inexact(ScalarType type) const = 0;
  /// The same, for a function that CUDA has no float16 form of.
  virtual ScalarType inexact_without_half(ScalarType type) const = 0;
  /// The same, for a function that NumPy or CUDA has only for float32 and wider.
  virtual ScalarType narrowest_inexact(ScalarType type) const = 0;
  /// The result of `int()`.
  virtual ScalarType integral(ScalarType type) const = 0;
  /// The result of `floor`, `ceil` or `trunc`.
  virtual ScalarType rounded(ScalarType type) const = 0;
  /// The result of `round` with no digits.
  virtual ScalarType nearest(ScalarType type) const = 0;
  /// The result of a warp shuffle.
  virtual ScalarType shuffled(ScalarType type) const = 0;
  /// The type of the variable of `for ... in range(bounds)`.
  virtual ScalarType range_element(std::span<const ScalarType> bounds) const = 0;
  /// Whether `min` and `max` of a NaN and a number give NaN.
  virtual bool extrema_propagate_nan() const = 0;
  /// Whether an integer may be raised to a negative constant.
  virtual bool allows_negative_powers() const = 0;
  /// Whether `range`, and an atomic's index, truncate a float such as `math.floor` gives.
  virtual bool truncates_bounds() const = 0;
  /// Whether float16 converts to the nearest integer, and its `!=` is false for NaN.
  virtual bool has_float16_quirks() const = 0;
  /// Whether `print` shows a float as C's "%f" does, rather than as Python does.
  virtual bool prints_fixed_decimals() const = 0;
};

const TypingRules& jax_rules(Precision precision);
const TypingRules& numba_rules();

inline const TypingRules& rules_of(Dialect dialect, Precision precision) {
  return dialect == Dialect::Jax ? jax_rules(precision) : numba_rules();
}

} // namespace ws
