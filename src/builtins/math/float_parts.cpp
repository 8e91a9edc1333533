#include "builtins/math/float_parts.h"

namespace ws::builtins {

using namespace ir;

namespace {

/// 2^exponent, for the int32 exponent of a normal number.
Term power_of_two(Term exponent, DType dtype) {
  const Term biased = (exponent + max_exponent_of(dtype)).to(unsigned_of(dtype));
  return (biased << (digits_of(dtype) - 1)).bitcast(dtype);
}

FractionAndExponent split(Term x) {
  const DType dtype = x.dtype();
  const int stored_digits = digits_of(dtype) - 1;
  const Term is_subnormal = abs(x) < min_normal(dtype);
  const Term bits = where(is_subnormal, x * std::ldexp(1.0, stored_digits), x).bits();
  const Term field = (bits >> stored_digits) & (2 * max_exponent_of(dtype) + 1);
  const int field_of_half = max_exponent_of(dtype) - 1;

  const Term fraction = (bits - ((field - field_of_half) << stored_digits)).bitcast(dtype);
  const Term exponent = field.to(DType::Int32) - field_of_half;
  const Term is_ordinary = x != 0 && is_finite(x);
  return {where(is_ordinary, fraction, x),
          where(is_ordinary, where(is_subnormal, exponent - stored_digits, exponent), 0)};
}

Term scaled(Term x, Term exponent) {
  if (is_half(x.dtype())) return scaled(x.to(DType::Float32), exponent).to(x.dtype());
  const int limit = 2 * max_exponent_of(x.dtype()) - 4;
  const Term wide = exponent.dtype() == DType::UInt64 ? min(exponent, 2 * limit) : exponent;
  const Term shift = max(min(wide.to(DType::Int64), 2 * limit), -2 * limit).to(DType::Int32);
  const auto [fraction, own_exponent] = split(x);
  const Term total = max(min(own_exponent + shift, limit), -limit);
  // The first product is a normal number, so only the second can round.
  const Term first = total >> 1;
  return fraction * power_of_two(first, x.dtype()) * power_of_two(total - first, x.dtype());
}

} // namespace

FractionAndExponent split_exponent(Term x) {
  const FractionAndExponent parts = split(x);
  const auto slope = [&] { return std::vector{x, scaled(x.constant(1), -parts.exponent)}; };
  return {with_slopes(parts.fraction, slope), parts.exponent};
}

Term scale_by_power_of_two(Term x, Term exponent) {
  return with_slopes(scaled(x, exponent),
                     [&] { return std::vector{x, scaled(x.constant(1), exponent)}; });
}

Term unbiased_exponent(Term x) {
  const Term exponent = split(x).exponent - 1;
  return where(is_infinite(x), INT32_MAX, where(abs(x) > 0, exponent, INT32_MIN));
}

Term next_after(Term x, Term towards) {
  const Term goes_outwards = (x < towards) == (x > 0);
  const Term neighbour = where(goes_outwards, x.bits() + 1, x.bits() - 1).bitcast(x.dtype());
  const Term least = with_sign(x.bits().constant(1).bitcast(x.dtype()), towards);
  const Term moved = where(x == towards, towards, where(x == 0, least, neighbour));
  return with_slopes(where(is_nan(x) || is_nan(towards), not_a_number, moved),
                     [&] { return std::vector{x, x.constant(1)}; });
}

Term nearest_int64(Term x) {
  return where(is_nan(x), -0x1p63, call(MathFunction::Rint, x).to(DType::Int64));
}

} // namespace ws::builtins
