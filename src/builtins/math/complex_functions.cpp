// The formulas avoid overflow and cancellation as in W. Kahan, "Branch Cuts for Complex Elementary
// Functions". They select instead of branching, so that they vectorise.

#include "builtins/math/complex_functions.h"

#include <numbers>

namespace ws::builtins {
namespace {

using namespace ir;
using std::numbers::ln2;
using std::numbers::pi;

/// i times the conjugate. It turns each hyperbolic function into its circular twin.
Complex swapped(Complex z) { return {z.imag, z.real}; }

Term larger_part(Complex z) { return max(abs(z.real), abs(z.imag)); }

/// So large that adding 1 is lost, and squaring may overflow.
Term is_huge(Complex z) { return larger_part(z) > std::sqrt(max_power_of_two(z.real.dtype())) / 4; }

/// `size * wave`, for the sine or cosine of an angle. A zero on either side wins, and so does an
/// infinite size if `keeps_infinity`, even over the NaN of an infinite angle.
Term times_wave(Term size, Term wave, bool keeps_infinity) {
  const Term is_settled = size == 0 || (keeps_infinity ? is_infinite(size) : wave == 0);
  const Term sign = where(is_nan(wave), 1, with_sign(1, wave));
  const Term settled = where(wave == 0, with_sign(0, size), size) * sign;
  return where(is_settled, settled, size * wave);
}

/// A factor, a power of 4, that brings the parts to where `hypot` loses nothing.
Term rescaling(Complex z) {
  const DType dtype = z.real.dtype();
  const Term size = larger_part(z);
  const Term growth =
      where(size < min_normal(dtype) * 4, std::ldexp(1.0, 2 * digits_of(dtype)), size.constant(1));
  return where(size > max_power_of_two(dtype) / 4, 0.25, growth);
}

Complex square_root(Complex z) {
  const auto [x, y] = z;
  const Term scale = rescaling(z);
  const Term twice_square = abs(x) * scale + hypot(x * scale, y * scale);
  const Term larger = sqrt(twice_square * 0.5) / sqrt(scale);
  const Term smaller = where(is_zero(z), 0, abs(y) / (2 * larger));
  const Term is_left = x < 0;
  return where(
      is_infinite(y), Complex{abs(y), y},
      Complex{where(is_left, smaller, larger), with_sign(where(is_left, larger, smaller), y)});
}

Term log_of_size(Complex z) {
  const Term scale = rescaling(z);
  const Term size = hypot(z.real * scale, z.imag * scale);
  const Term offset = where(scale < 1, 2 * ln2,
                            where(scale > 1, -2 * digits_of(size.dtype()) * ln2, size.constant(0)));
  const Term larger = larger_part(z);
  const Term smaller = min(abs(z.real), abs(z.imag));
  const Term square_minus_one = (larger - 1) * (larger + 1) + smaller * smaller;
  const Term is_near_one = scale == 1 && size > 0.7 && size < 1.7;
  return where(is_near_one, 0.5 * call(MathFunction::Log1p, square_minus_one), log(size) + offset);
}

Complex logarithm(Complex z) { return {log_of_size(z), atan2(z.imag, z.real)}; }

Complex scaled(Complex z, Term factor) { return {z.real * factor, z.imag * factor}; }
Complex log_base_2(Complex z) { return scaled(logarithm(z), z.real.constant(1 / ln2)); }
Complex log_base_10(Complex z) {
  return scaled(logarithm(z), z.real.constant(std::numbers::log10e));
}

/// Whether exp(x) may overflow, though its product with a sine need not.
Term may_overflow(Term x) { return x > std::log(max_power_of_two(x.dtype())) && is_finite(x); }

/// (a cos y, b sin y), where a and b lack a `factor` that would have made them overflow.
Complex rotated(Term a, Term b, Term y, Term factor) {
  return {times_wave(a, cos(y), true) * factor,
          where(y == 0, times_wave(b, y, false), times_wave(b, sin(y), false) * factor)};
}

/// exp(size / 2) where exp(size) may overflow, but finite; else 1.
Term overflow_factor(Term size) {
  const Term root = min(exp(size * 0.5), max_power_of_two(size.dtype()));
  return where(may_overflow(size), root, 1);
}

Complex exponential(Complex z) {
  const Term factor = overflow_factor(z.real);
  const Term size = where(may_overflow(z.real), factor, exp(z.real));
  return rotated(size, size, z.imag, factor);
}

template <bool is_sine> Complex hyperbolic(Complex z) {
  const auto [x, y] = z;
  const Term factor = overflow_factor(abs(x));
  const Term is_large = may_overflow(abs(x));
  const Term sine = where(is_large, with_sign(factor * 0.5, x), call(MathFunction::Sinh, x));
  const Term cosine = where(is_large, factor * 0.5, call(MathFunction::Cosh, x));
  return is_sine ? rotated(sine, cosine, y, factor) : rotated(cosine, sine, y, factor);
}

Complex hyperbolic_tangent(Complex z) {
  const auto [x, y] = z;
  const Term tangent = call(MathFunction::Tan, y);
  const Term secant_squared = 1 + tangent * tangent;
  const Term sine = call(MathFunction::Sinh, x);
  const Term divisor = 1 + secant_squared * sine * sine;
  const Complex near{secant_squared * sqrt(1 + sine * sine) * sine / divisor, tangent / divisor};

  const Term is_wild = !is_finite(y);
  const Term decay = 4 * tangent / secant_squared * exp(-2 * abs(x));
  const Complex far{with_sign(1, x), where(is_wild, 0, decay)};
  const Complex result = where(abs(x) > 20 && (is_infinite(x) || !is_wild), far, near);
  return {where(x == 0, x, result.real), where(y == 0, y, result.imag)};
}

/// The square roots of 1 - z and 1 + z.
std::pair<Complex, Complex> roots_about_one(Complex z) {
  return {square_root({1 - z.real, -z.imag}), square_root({1 + z.real, z.imag})};
}

/// The imaginary part of the arcsine, which is minus that of the arccosine.
Term arcsine_height(Complex z, Complex left, Complex right) {
  const Term near = call(MathFunction::Asinh, left.real * right.imag - left.imag * right.real);
  return where(is_huge(z), with_sign(log_of_size(z) + ln2, z.imag), near);
}

Complex arcsine(Complex z) {
  const auto [left, right] = roots_about_one(z);
  const Term width =
      where(is_huge(z), abs(z.imag), left.real * right.real - left.imag * right.imag);
  return {where(z.real == 0, z.real, atan2(z.real, width)), arcsine_height(z, left, right)};
}

Complex arccosine(Complex z) {
  const auto [left, right] = roots_about_one(z);
  const Term angle =
      where(is_huge(z), atan2(abs(z.imag), z.real), 2 * atan2(left.real, right.real));
  return {where(z.real == 0, pi / 2, angle), -arcsine_height(z, left, right)};
}

Complex hyperbolic_arccosine(Complex z) {
  const Complex circular = arccosine(z);
  return {abs(circular.imag), with_sign(circular.real, z.imag)};
}

Complex hyperbolic_arctangent(Complex z) {
  const Term x = abs(z.real);
  const Term y = z.imag;
  const Term is_at_pole = x == 1 && abs(y) < std::sqrt(min_normal(y.dtype())) * 4;
  const Term growth = 4 * x / ((1 - x) * (1 - x) + y * y);
  const Complex near{
      where(is_at_pole, (ln2 - log(abs(y))) * 0.5, 0.25 * call(MathFunction::Log1p, growth)),
      0.5 * atan2(2 * y, (1 - x) * (1 + x) - y * y)};

  const Term half_size = hypot(x * 0.5, y * 0.5);
  const Complex far{where(is_infinite(half_size), 0, x * 0.25 / half_size / half_size),
                    where(is_nan(y), y, with_sign(pi / 2, y))};
  const Complex result = where(is_huge(z) && (!is_nan(x) || is_infinite(y)), far, near);
  return {with_sign(where(x == 0, x, result.real), z.real), result.imag};
}

template <Complex (*twin)(Complex)> Complex turned(Complex z) { return swapped(twin(swapped(z))); }

Complex cosine(Complex z) { return hyperbolic<false>({-z.imag, z.real}); }

Complex sine(Complex z) { return turned<hyperbolic<true>>(z); }

Complex power_of_two(Complex z) { return exponential(scaled(z, z.real.constant(ln2))); }

Complex exponential_minus_one(Complex z) {
  const Term half = sin(z.imag * 0.5);
  const Complex whole = exponential(z);
  const Term near = call(MathFunction::Expm1, z.real) * cos(z.imag) - 2 * half * half;
  return {where(abs(z.real) < 1, near, whole.real - 1), whole.imag};
}

Complex log_of_one_plus(Complex z) {
  const Complex whole = logarithm({1 + z.real, z.imag});
  const Term near = 0.5 * call(MathFunction::Log1p, z.real * (2 + z.real) + z.imag * z.imag);
  return {where(larger_part(z) < 0.25, near, whole.real), whole.imag};
}

// For the derivatives, which are taken at `z`, where the function is `w`.
Complex number(Complex like, double x) { return {like.real.constant(x), like.real.constant(0)}; }
Complex over(double x, Complex z) { return number(z, x) / z; }
Complex one_plus(Complex z) { return {1 + z.real, z.imag}; }
Complex negated(Complex z) { return {-z.real, -z.imag}; }

Complex arcsine_slope(Complex z, Complex /*w*/) {
  const auto [left, right] = roots_about_one(z);
  return over(1, left * right);
}

constexpr auto functions = std::to_array<ComplexFunction>({
    {MathFunction::Sqrt, square_root, [](Complex, Complex w) { return over(0.5, w); }},
    {MathFunction::Exp, exponential, [](Complex, Complex w) { return w; }},
    {MathFunction::Exp2, power_of_two, [](Complex, Complex w) { return w * number(w, ln2); },
     false},
    {MathFunction::Expm1, exponential_minus_one, [](Complex z, Complex) { return exponential(z); },
     false},
    {MathFunction::Log, logarithm, [](Complex z, Complex) { return over(1, z); }},
    {MathFunction::Log2, log_base_2, [](Complex z, Complex) { return over(1 / ln2, z); }, false},
    {MathFunction::Log10, log_base_10,
     [](Complex z, Complex) { return over(std::numbers::log10e, z); }},
    {MathFunction::Log1p, log_of_one_plus, [](Complex z, Complex) { return over(1, one_plus(z)); },
     false},
    {MathFunction::Sin, sine, [](Complex z, Complex) { return cosine(z); }},
    {MathFunction::Cos, cosine, [](Complex z, Complex) { return negated(sine(z)); }},
    {MathFunction::Tan, turned<hyperbolic_tangent>,
     [](Complex, Complex w) { return one_plus(w * w); }},
    {MathFunction::Asin, arcsine, arcsine_slope},
    {MathFunction::Acos, arccosine,
     [](Complex z, Complex w) { return negated(arcsine_slope(z, w)); }},
    {MathFunction::Atan, turned<hyperbolic_arctangent>,
     [](Complex z, Complex) { return over(1, one_plus(z * z)); }},
    {MathFunction::Sinh, hyperbolic<true>, [](Complex z, Complex) { return hyperbolic<false>(z); }},
    {MathFunction::Cosh, hyperbolic<false>, [](Complex z, Complex) { return hyperbolic<true>(z); }},
    {MathFunction::Tanh, hyperbolic_tangent,
     [](Complex, Complex w) { return one_plus(negated(w * w)); }},
    {MathFunction::Asinh, turned<arcsine>,
     [](Complex z, Complex w) { return arcsine_slope({-z.imag, z.real}, w); }},
    {MathFunction::Acosh, hyperbolic_arccosine,
     [](Complex z, Complex) {
       return over(1, square_root({z.real - 1, z.imag}) * square_root(one_plus(z)));
     }},
    {MathFunction::Atanh, hyperbolic_arctangent,
     [](Complex z, Complex) { return over(1, one_plus(negated(z * z))); }},
});

} // namespace

Complex ComplexFunction::apply(Complex z) const {
  const Complex result = formula(z);
  return with_slopes(result, [&] { return std::vector{z, derivative(z, result)}; });
}

std::span<const ComplexFunction> complex_functions() { return functions; }

const ComplexFunction* find_complex_form(MathFunction function) {
  for (const ComplexFunction& entry : functions)
    if (entry.real_form == function) return &entry;
  return nullptr;
}

Complex from_polar(Term length, Term angle) {
  const Complex z = rotated(length, length, angle, length.constant(1));
  return with_slopes(z, [&] {
    const Term zero = length.constant(0);
    return std::vector<Complex>{
        {length, zero}, {cos(angle), sin(angle)}, {angle, zero}, {-z.imag, z.real}};
  });
}

} // namespace ws::builtins
