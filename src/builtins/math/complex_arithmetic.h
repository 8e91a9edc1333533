// The operators of complex numbers, in real ones.
#pragma once

#include "ir/term.h"

namespace ws::builtins {

struct Complex {
  ir::Term real;
  ir::Term imag;
};

Complex operator+(Complex a, Complex b);
Complex operator-(Complex a, Complex b);
Complex operator*(Complex a, Complex b);
Complex operator/(Complex a, Complex b);

Complex where(ir::Term condition, Complex yes, Complex no);
ir::Term is_zero(Complex z);
ir::Term has_nan(Complex z);
/// Eq, or NumPy's Lt or Le: by real part, then by imaginary part.
ir::Term relate(ir::Opcode opcode, Complex a, Complex b);

Complex power(Complex base, Complex exponent);
/// By repeated multiplication.
Complex integer_power(Complex base, ir::Term exponent);

/// ir::with_slopes, for a function that is analytic.
Complex with_slopes(Complex z, const std::function<std::vector<Complex>()>& pairs);

} // namespace ws::builtins
