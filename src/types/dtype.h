#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ws {

/// Holds every int64 and uint64 value, and their sums, without wrapping.
using Int128 = __int128;

std::string to_string(Int128 value);

enum class DType : uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
  Float4E2M1Fn,
  Float6E2M3Fn,
  Float6E3M2Fn,
  Float8E3M4,
  Float8E4M3,
  Float8E4M3Fn,
  Float8E4M3Fnuz,
  Float8E4M3B11Fnuz,
  Float8E5M2,
  Float8E5M2Fnuz,
  Float8E8M0Fnu,
  Int1,
  Int2,
  Int4,
  UInt1,
  UInt2,
  UInt4,
};

/// The narrow kinds are those of `ml_dtypes`. Arrays can hold them, but no value in a kernel has
/// one.
enum class DTypeKind : uint8_t {
  Bool,
  Signed,
  Unsigned,
  Float,
  Complex,
  NarrowFloat,
  NarrowInteger
};

struct DTypeInfo {
  DType dtype;
  std::string_view name; ///< As NumPy spells it.
  DTypeKind kind;
  int bits;
  int digits = 0; ///< Of a float's significand, the implicit one included.
};

inline constexpr auto dtype_table = std::to_array<DTypeInfo>({
    {DType::Bool, "bool", DTypeKind::Bool, 1},
    {DType::Int8, "int8", DTypeKind::Signed, 8},
    {DType::Int16, "int16", DTypeKind::Signed, 16},
    {DType::Int32, "int32", DTypeKind::Signed, 32},
    {DType::Int64, "int64", DTypeKind::Signed, 64},
    {DType::UInt8, "uint8", DTypeKind::Unsigned, 8},
    {DType::UInt16, "uint16", DTypeKind::Unsigned, 16},
    {DType::UInt32, "uint32", DTypeKind::Unsigned, 32},
    {DType::UInt64, "uint64", DTypeKind::Unsigned, 64},
    {DType::Float16, "float16", DTypeKind::Float, 16, 11},
    {DType::BFloat16, "bfloat16", DTypeKind::Float, 16, 8},
    {DType::Float32, "float32", DTypeKind::Float, 32, 24},
    {DType::Float64, "float64", DTypeKind::Float, 64, 53},
    {DType::Complex64, "complex64", DTypeKind::Complex, 64},
    {DType::Complex128, "complex128", DTypeKind::Complex, 128},
    {DType::Float4E2M1Fn, "float4_e2m1fn", DTypeKind::NarrowFloat, 4, 2},
    {DType::Float6E2M3Fn, "float6_e2m3fn", DTypeKind::NarrowFloat, 6, 4},
    {DType::Float6E3M2Fn, "float6_e3m2fn", DTypeKind::NarrowFloat, 6, 3},
    {DType::Float8E3M4, "float8_e3m4", DTypeKind::NarrowFloat, 8, 5},
    {DType::Float8E4M3, "float8_e4m3", DTypeKind::NarrowFloat, 8, 4},
    {DType::Float8E4M3Fn, "float8_e4m3fn", DTypeKind::NarrowFloat, 8, 4},
    {DType::Float8E4M3Fnuz, "float8_e4m3fnuz", DTypeKind::NarrowFloat, 8, 4},
    {DType::Float8E4M3B11Fnuz, "float8_e4m3b11fnuz", DTypeKind::NarrowFloat, 8, 4},
    {DType::Float8E5M2, "float8_e5m2", DTypeKind::NarrowFloat, 8, 3},
    {DType::Float8E5M2Fnuz, "float8_e5m2fnuz", DTypeKind::NarrowFloat, 8, 3},
    {DType::Float8E8M0Fnu, "float8_e8m0fnu", DTypeKind::NarrowFloat, 8, 1},
    {DType::Int1, "int1", DTypeKind::NarrowInteger, 1},
    {DType::Int2, "int2", DTypeKind::NarrowInteger, 2},
    {DType::Int4, "int4", DTypeKind::NarrowInteger, 4},
    {DType::UInt1, "uint1", DTypeKind::NarrowInteger, 1},
    {DType::UInt2, "uint2", DTypeKind::NarrowInteger, 2},
    {DType::UInt4, "uint4", DTypeKind::NarrowInteger, 4},
});

constexpr const DTypeInfo& info(DType dtype) { return dtype_table[static_cast<size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return info(dtype).name; }
constexpr int bits_of(DType dtype) { return info(dtype).bits; }
constexpr int size_of(DType dtype) { return (bits_of(dtype) + 7) / 8; }
constexpr bool is_signed(DType dtype) { return info(dtype).kind == DTypeKind::Signed; }
constexpr bool is_unsigned(DType dtype) { return info(dtype).kind == DTypeKind::Unsigned; }
constexpr bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }
constexpr bool is_float(DType dtype) { return info(dtype).kind == DTypeKind::Float; }
constexpr bool is_complex(DType dtype) { return info(dtype).kind == DTypeKind::Complex; }
constexpr bool is_inexact(DType dtype) { return is_float(dtype) || is_complex(dtype); }
constexpr bool is_narrow(DType dtype) { return info(dtype).kind >= DTypeKind::NarrowFloat; }
/// float16 or bfloat16.
constexpr bool is_half(DType dtype) { return is_float(dtype) && bits_of(dtype) == 16; }

/// The dtype of a complex number's parts; any other dtype as it is.
constexpr DType component_of(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}
/// The narrowest complex dtype whose parts hold the float `component`.
constexpr DType complex_of(DType component) {
  return component == DType::Float64 ? DType::Complex128 : DType::Complex64;
}
/// The unsigned integer of the same size, for any dtype of at most 64 bits.
constexpr DType unsigned_of(DType dtype) {
  constexpr std::array by_size{DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64};
  return by_size.at(std::countr_zero(static_cast<unsigned>(size_of(dtype))));
}

constexpr int digits_of(DType dtype) { return info(dtype).digits; }
/// A float's normal numbers run from 2^(1 - this) to just under 2^(this + 1).
constexpr int max_exponent_of(DType dtype) {
  return (1 << (bits_of(dtype) - digits_of(dtype) - 1)) - 1;
}
/// The nearest value of a float dtype, ties to even. A long double holds any 64-bit integer.
double round_to(DType dtype, long double value);

/// The limits of an integer or bool dtype.
constexpr Int128 min_of(DType dtype) {
  return is_signed(dtype) ? -(Int128{1} << (bits_of(dtype) - 1)) : 0;
}
constexpr Int128 max_of(DType dtype) { return min_of(dtype) + (Int128{1} << bits_of(dtype)) - 1; }
constexpr bool holds(DType dtype, Int128 value) {
  return min_of(dtype) <= value && value <= max_of(dtype);
}

/// `value` modulo 2^bits, within the dtype's limits.
constexpr Int128 wrap_to(DType dtype, Int128 value) {
  const Int128 modulus = Int128{1} << bits_of(dtype);
  const Int128 low_bits = value & (modulus - 1);
  return low_bits > max_of(dtype) ? low_bits - modulus : low_bits;
}

std::optional<DType> find_dtype(std::string_view name);
std::optional<DType> find_dtype(DTypeKind kind, int bits);

/// The narrowest dtype that holds all values of two integer or bool dtypes. There is none for
/// uint64 with a signed one.
std::optional<DType> common_integer(DType a, DType b);

} // namespace ws
