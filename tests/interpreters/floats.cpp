#include "interpreters/floats.h"

#include <cmath>
#include <limits>

namespace interpreter {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();

double value_of_16_bits(u64 x, Format format) {
  const u64 fraction = low_bits(x, format.fraction_bits);
  const auto exponent = static_cast<int>((x & format.infinity()) >> format.fraction_bits);
  double size = fraction == 0 ? infinite : std::numeric_limits<double>::quiet_NaN();
  if ((x & format.infinity()) != format.infinity())
    size =
        std::ldexp(static_cast<double>(fraction | bit_at(format.fraction_bits, exponent > 0)),
                   std::max(exponent, 1) - format.bias() - static_cast<int>(format.fraction_bits));
  return (x & format.sign()) != 0 ? -size : size;
}

u64 encoded_in_16_bits(long double x, Format format) {
  const u64 sign = std::signbit(x) ? format.sign() : 0;
  if (std::isnan(x)) return sign | format.infinity() | bit_at(format.fraction_bits - 1);
  if (std::isinf(x)) return sign | format.infinity();
  if (x == 0) return sign;
  const int exponent = std::max(std::ilogb(x), 1 - format.bias());
  const long double units =
      std::nearbyint(std::ldexp(x, static_cast<int>(format.fraction_bits) - exponent));
  // The leading one of `units` carries into the exponent.
  const u64 size = (static_cast<u64>(exponent + format.bias() - 1) << format.fraction_bits) +
                   static_cast<u64>(std::fabs(units));
  const int mode = std::fegetround();
  const bool may_overflow = mode == FE_TONEAREST || mode == (sign != 0 ? FE_DOWNWARD : FE_UPWARD);
  return sign | std::min(size, may_overflow ? format.infinity() : format.infinity() - 1);
}

template <typename Real> u64 encoded_in(Real x, Format format) {
  if (format.bits == 64) return std::bit_cast<u64>(static_cast<double>(x));
  if (format.bits == 32) return std::bit_cast<u32>(static_cast<float>(x));
  return encoded_in_16_bits(x, format);
}

} // namespace

double Format::value(u64 x) const {
  if (bits == 64) return std::bit_cast<double>(x);
  if (bits == 32) return std::bit_cast<float>(static_cast<u32>(x));
  return value_of_16_bits(x, *this);
}

u64 Format::encoded(double x) const { return encoded_in(x, *this); }

u64 Format::encoded_integer(i128 x) const {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  return encoded_in(static_cast<long double>(x), *this);
}

double Format::fused(double a, double b, double c) const {
  if (bits == 64) return std::fma(a, b, c);
  if (bits == 32)
    return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
  // The product is exact. An inexact sum is made odd, so that it cannot pass for a tie later.
  const double product = a * b;
  const double sum = product + c;
  const double share_of_c = sum - product;
  const double lost = (product - (sum - share_of_c)) + (c - share_of_c);
  if (!std::isfinite(sum) || lost == 0 || has_bit(std::bit_cast<u64>(sum), 0)) return sum;
  return std::nextafter(sum, std::copysign(infinite, lost));
}

double minimum(double a, double b) {
  return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a;
}

double maximum(double a, double b) { return -minimum(-a, -b); }

u64 saturated(double x, Integer type) {
  return type.clamped(static_cast<i128>(std::clamp(x, -0x1p65, 0x1p65)));
}

} // namespace interpreter
