#include "builtins/math/complex_arithmetic.h"

namespace ws::builtins {

using ir::Term;

namespace {

/// Python and NumPy multiply up to here too, so that `z ** 2.0` is exactly `z * z`.
constexpr double max_multiplied_power = 100;

Complex one_like(Complex z) { return {z.real.constant(1), z.real.constant(0)}; }

Complex unrolled_power(Complex base, Int128 exponent) {
  if (exponent <= 1) return exponent == 1 ? base : one_like(base);
  const Complex half = unrolled_power(base, exponent / 2);
  return exponent % 2 == 1 ? half * half * base : half * half;
}

Complex looped_power(Complex base, Term exponent) {
  ir::Builder& b = exponent.builder();
  const auto square_and_multiply = [&](ir::Op& loop, const ir::Values& state) {
    const Complex product{{b, state[0]}, {b, state[1]}};
    const Complex factor{{b, state[2]}, {b, state[3]}};
    const Term rest(b, state[4]);
    b.exit_if((rest == 0).value(), loop, {state[0], state[1]});
    const Complex next = where((rest & 1) != 0, product * factor, product);
    const Complex square = factor * factor;
    return ir::Values{next.real.value(), next.imag.value(), square.real.value(),
                      square.imag.value(), (rest >> 1).value()};
  };
  const Complex one = one_like(base);
  const ir::Values result = b.loop(
      {one.real.value(), one.imag.value(), base.real.value(), base.imag.value(), exponent.value()},
      square_and_multiply);
  return {{b, result[0]}, {b, result[1]}};
}

} // namespace

Complex operator+(Complex a, Complex b) { return {a.real + b.real, a.imag + b.imag}; }
Complex operator-(Complex a, Complex b) { return {a.real - b.real, a.imag - b.imag}; }

Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/// Smith's method, which scales by the divisor's larger part so that nothing overflows early.
Complex operator/(Complex a, Complex b) {
  const Term is_wide = abs(b.real) >= abs(b.imag);
  const Term larger = where(is_wide, b.real, b.imag);
  const Term smaller = where(is_wide, b.imag, b.real);
  const Term ratio = smaller / larger;
  const Term scale = larger + smaller * ratio;
  const Complex scaled = where(is_wide, Complex{a.real + a.imag * ratio, a.imag - a.real * ratio},
                               Complex{a.real * ratio + a.imag, a.imag * ratio - a.real});
  const Complex dividend = where(is_zero(b), a, scaled);
  const Term divisor = where(is_zero(b), 0, scale);
  return {dividend.real / divisor, dividend.imag / divisor};
}

Complex where(Term condition, Complex yes, Complex no) {
  return {where(condition, yes.real, no.real), where(condition, yes.imag, no.imag)};
}

Term is_zero(Complex z) { return z.real == 0 && z.imag == 0; }
Term has_nan(Complex z) { return is_nan(z.real) || is_nan(z.imag); }

Term relate(ir::Opcode opcode, Complex a, Complex b) {
  const Term by_imag = a.real == b.real && apply(opcode, a.imag, b.imag);
  if (opcode == ir::Opcode::Eq) return by_imag;
  return by_imag || (a.real < b.real && !is_nan(a.imag) && !is_nan(b.imag));
}

Complex power(Complex base, Complex exponent) {
  const ir::Value& real = *exponent.real.value();
  const ir::Value& imag = *exponent.imag.value();
  if (real.is_constant() && imag.is_constant() && imag.real == 0 &&
      real.real == std::trunc(real.real) && std::abs(real.real) <= max_multiplied_power)
    return integer_power(base, exponent.real.to(DType::Int32));

  const Term size = hypot(base.real, base.imag);
  const Term angle = atan2(base.imag, base.real);
  const Term length = call(ir::MathFunction::Pow, size, exponent.real) / exp(angle * exponent.imag);
  const Term phase =
      angle * exponent.real + where(exponent.imag == 0, 0, exponent.imag * log(size));
  const Term of_zero = where(exponent.real > 0, 0, size.constant(ir::not_a_number));
  const Complex result = where(is_zero(base), Complex{of_zero, of_zero},
                               Complex{length * cos(phase), length * sin(phase)});
  const Complex raised = where(is_zero(exponent), one_like(base), result);
  return with_slopes(raised, [&] {
    const Complex zero{size.constant(0), size.constant(0)};
    const Term is_linear = exponent.real == 1 && exponent.imag == 0;
    const Complex at_zero = where(is_linear, exponent, zero);
    return std::vector{base, where(is_zero(base), at_zero, exponent * raised / base), exponent,
                       where(is_zero(base), zero, raised * Complex{log(size), angle})};
  });
}

Complex integer_power(Complex base, Term exponent) {
  if (exponent.value()->is_constant()) {
    const Int128 count = exponent.value()->integer();
    return count < 0 ? one_like(base) / unrolled_power(base, -count) : unrolled_power(base, count);
  }
  const Term wide = exponent.to(DType::UInt64);
  const Term is_negative = exponent < 0;
  const Complex result = looped_power(base, where(is_negative, -wide, wide));
  return where(is_negative, one_like(base) / result, result);
}

Complex with_slopes(Complex z, const std::function<std::vector<Complex>()>& pairs) {
  const auto part = [&](Term value, bool is_real) {
    return ir::with_slopes(value, [&] {
      const std::vector<Complex> all = pairs();
      std::vector<Term> terms;
      for (size_t at = 0; at < all.size(); at += 2) {
        const auto [along, across] = all[at + 1];
        terms.insert(terms.end(), {all[at].real, is_real ? along : across, all[at].imag,
                                   is_real ? -across : along});
      }
      return terms;
    });
  };
  return {part(z.real, true), part(z.imag, false)};
}

} // namespace ws::builtins
