// The four float formats. Arithmetic is done in double, which is wide enough that rounding its sum,
// product, quotient or root to a narrower format gives the correctly rounded result.
#pragma once

#include "interpreters/bits.h"

#include <cfenv>

namespace interpreter {

struct Format {
  u32 bits;
  u32 fraction_bits;

  constexpr u64 sign() const { return bit_at(bits - 1); }
  constexpr u64 infinity() const { return ones(bits - 1) & ~ones(fraction_bits); }
  constexpr int bias() const { return static_cast<int>(ones(bits - fraction_bits - 2)); }
  /// A subnormal number becomes a zero of its sign.
  constexpr u64 flushed(u64 x) const { return (x & infinity()) == 0 ? x & sign() : x; }

  double value(u64 x) const;
  /// These two round in the current mode.
  u64 encoded(double x) const;
  u64 encoded_integer(i128 x) const;
  /// a * b + c, as a double that `encoded` rounds correctly.
  double fused(double a, double b, double c) const;

  bool operator==(const Format&) const = default;
};

inline constexpr Format half{16, 10};
inline constexpr Format bfloat{16, 7};
inline constexpr Format single{32, 23};
inline constexpr Format double_precision{64, 52};

/// These ignore one NaN, and take -0 to be less than 0.
double minimum(double a, double b);
double maximum(double a, double b);

/// The integer nearest to `x`, which is whole or infinite.
u64 saturated(double x, Integer type);

/// Sets the rounding mode, such as FE_UPWARD, for as long as it lives.
class RoundingMode {
public:
  explicit RoundingMode(int mode) { std::fesetround(mode); }
  RoundingMode(const RoundingMode&) = delete;
  RoundingMode& operator=(const RoundingMode&) = delete;
  ~RoundingMode() { std::fesetround(FE_TONEAREST); }
};

} // namespace interpreter
