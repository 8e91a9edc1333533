// What the arithmetic instructions compute, apart from where their operands come from.
#pragma once

#include "interpreters/amd/operand.h"

namespace interpreter::amd {

struct VectorOperation {
  Type result;
  std::vector<Type> sources;
  /// An integer result is exact as far as it fits in 64 bits, so that it can be clamped.
  std::function<u64(u64, u64, u64)> compute;
};

/// By a name such as "v_add_f32". It refuses one that it does not know.
const VectorOperation& vector_operation(const std::string& name);

/// Whether a comparison such as "nlt" holds.
std::function<bool(u64, u64)> comparison(std::string_view relation, Type type);

/// The bit of `v_cmp_class` that stands for a number's kind.
u32 class_of(u64 x, Format format);

// Each gives all ones for a number that has no such bit.
constexpr u64 leading_zeros(u64 x, u32 bits) {
  return low_bits(x, bits) == 0 ? ones(32) : bits - std::bit_width(low_bits(x, bits));
}
constexpr u64 leading_sign_bits(u64 x, u32 bits) {
  return leading_zeros(has_bit(x, bits - 1) ? ~x : x, bits);
}
constexpr u64 trailing_zeros(u64 x) { return x == 0 ? ones(32) : std::countr_zero(x); }

} // namespace interpreter::amd
