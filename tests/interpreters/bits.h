// Integer helpers. Every value is held in 64 bits, whatever its width.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace interpreter {

using u32 = uint32_t;
using u64 = uint64_t;
using i64 = int64_t;
using i128 = __int128;

constexpr u64 ones(u64 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }
constexpr u64 low_bits(u64 x, u64 count) { return x & ones(count); }
constexpr bool has_bit(u64 x, u64 at) { return (x >> at & 1) != 0; }
constexpr u64 bit_at(u64 at, bool is_set = true) { return static_cast<u64>(is_set) << at; }
constexpr u64 round_up(u64 x, u64 unit) { return (x + unit - 1) / unit * unit; }

constexpr i64 sign_extended(u64 x, u64 bits) {
  return static_cast<i64>(x << (64 - bits)) >> (64 - bits);
}

/// How to read the low bits of a register as a number.
struct Integer {
  u32 bits = 32;
  bool is_signed = false;

  constexpr i128 operator()(u64 x) const {
    return is_signed ? i128{sign_extended(x, bits)} : i128{low_bits(x, bits)};
  }
  constexpr i128 least() const { return is_signed ? -(i128{1} << (bits - 1)) : 0; }
  constexpr i128 most() const { return ones(is_signed ? bits - 1 : bits); }
  constexpr u64 clamped(i128 x) const { return static_cast<u64>(std::clamp(x, least(), most())); }
};

constexpr u64 reversed_bits(u64 x, u32 bits) {
  u64 reversed = 0;
  for (u32 at = 0; at < bits; ++at) reversed |= bit_at(bits - 1 - at, has_bit(x, at));
  return reversed;
}

/// `length` bits from `start` on, which is below 64, extended as the type is.
constexpr u64 bit_field(u64 x, u64 start, u64 length, Integer type) {
  if (length == 0) return 0;
  const Integer field{static_cast<u32>(std::min<u64>(length, 64)), type.is_signed};
  return static_cast<u64>(field(static_cast<u64>(type(x) >> start)));
}

template <typename Visit> void for_each_lane(u64 lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<u32>(std::countr_zero(lanes)));
}

} // namespace interpreter
