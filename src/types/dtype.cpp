#include "types/dtype.h"

#include <algorithm>
#include <cmath>

namespace ws {

std::string to_string(Int128 value) {
  std::string digits;
  for (Int128 rest = value; rest != 0 || digits.empty(); rest /= 10) {
    const int digit = static_cast<int>(rest % 10);
    digits.insert(digits.begin(), static_cast<char>('0' + std::abs(digit)));
  }
  return value < 0 ? "-" + digits : digits;
}

double round_to(DType dtype, long double value) {
  if (dtype == DType::Float32) return static_cast<float>(value);
  if (dtype == DType::Float64 || value == 0 || !std::isfinite(value))
    return static_cast<double>(value);
  const int last_place =
      std::max(std::ilogb(value), 1 - max_exponent_of(dtype)) - (digits_of(dtype) - 1);
  const long double rounded = std::ldexp(std::rint(std::ldexp(value, -last_place)), last_place);
  const bool overflows = std::ilogb(rounded) > max_exponent_of(dtype);
  return static_cast<double>(overflows ? rounded * INFINITY : rounded);
}

std::optional<DType> find_dtype(std::string_view name) {
  for (const DTypeInfo& entry : dtype_table)
    if (entry.name == name) return entry.dtype;
  return std::nullopt;
}

std::optional<DType> find_dtype(DTypeKind kind, int bits) {
  for (const DTypeInfo& entry : dtype_table)
    if (entry.kind == kind && entry.bits == bits) return entry.dtype;
  return std::nullopt;
}

std::optional<DType> common_integer(DType a, DType b) {
  if (holds(a, min_of(b)) && holds(a, max_of(b))) return a;
  if (holds(b, min_of(a)) && holds(b, max_of(a))) return b;
  return find_dtype(DTypeKind::Signed, 2 * std::max(bits_of(a), bits_of(b)));
}

} // namespace ws
