// The polynomials are summed in float64 even for float32, where that leaves one rounding.

#include "cpu/math/approximations.h"

#include "cpu/math/polynomials.h"

namespace ws::cpu {
namespace {

using namespace ir;

Term evaluate(const Polynomial& polynomial, Term at, DType accuracy, bool has_fma) {
  const std::vector<double>& terms =
      accuracy == DType::Float32 ? polynomial.float32 : polynomial.float64;
  const Term distance = at - polynomial.middle;
  Term sum = at.constant(terms[0]);
  for (const double term : std::span(terms).subspan(1))
    sum = has_fma ? fma(sum, distance, term) : sum * distance + term;
  return sum;
}

/// exp(x * x), with the error of the square put back: exp would magnify it hundreds of times.
Term exp_of_square(Term x) {
  const Term square = x * x;
  const Term power = exp(square);
  return where(is_finite(power), power + power * fma(x, x, -square), power);
}

} // namespace

Term erfinv(Term x, bool has_fma) {
  const DType dtype = x.dtype();
  const Term w = -log((1 - x) * (1 + x)).to(DType::Float64);
  const auto towards_the_ends = [&] {
    const Term root = sqrt(w);
    Term ratio = evaluate(erfinv_tail(), root, dtype, has_fma);
    // No float32 below 1 is so close to it.
    if (dtype == DType::Float64)
      ratio = where(root < 4, ratio, evaluate(erfinv_end(), root, dtype, has_fma));
    return where(w == infinity, w, ratio);
  };
  const Term ratio = unless(w > 6.25, towards_the_ends, evaluate(erfinv_body(), w, dtype, has_fma));
  return (x.to(DType::Float64) * ratio).to(dtype);
}

Term erfcx(Term x, bool has_fma) {
  const DType dtype = x.dtype();
  const Term size = abs(x).to(DType::Float64);
  const Term body = evaluate(erfcx_body(), size, dtype, has_fma);
  const Term tail = evaluate(erfcx_tail(), 4 / (size + 3), dtype, has_fma) / size;
  const Term of_size = where(size < 1, body, tail);
  const auto reflected = [&] { return 2 * exp_of_square(x).to(DType::Float64) - of_size; };
  return unless(x < 0, reflected, of_size).to(dtype);
}

Term erf_float32(Term x, bool has_fma) {
  // From 4 on, the result rounds to 1.
  const Term wide = where(abs(x) > 4, with_sign(4, x), x).to(DType::Float64);
  return (wide * evaluate(erf_body(), wide * wide, x.dtype(), has_fma)).to(x.dtype());
}

Term tanh_float32(Term x, bool has_fma) {
  const Term wide = x.to(DType::Float64);
  const Term body = (wide * evaluate(tanh_body(), wide * wide, x.dtype(), has_fma)).to(x.dtype());
  return where(abs(x) < 0.75, body, with_sign(1 - 2 / (exp(2 * abs(x)) + 1), x));
}

} // namespace ws::cpu
