// The elementary functions of complex numbers, with C's branch cuts and special values.
#pragma once

#include "builtins/math/complex_arithmetic.h"

namespace ws::builtins {

struct ComplexFunction {
  ir::MathFunction real_form;
  Complex (*formula)(Complex);
  /// Given the argument and the result.
  Complex (*derivative)(Complex, Complex);
  bool is_in_cmath = true;

  Complex apply(Complex z) const;
};

std::span<const ComplexFunction> complex_functions();
/// Null if the function has no complex form.
const ComplexFunction* find_complex_form(ir::MathFunction function);

/// The number of this length, which may be negative, and angle.
Complex from_polar(ir::Term length, ir::Term angle);

} // namespace ws::builtins
