#include "builtins/narrow_types.h"

#include <algorithm>

namespace ws::builtins {
namespace {

using namespace ir;

enum class Specials : uint8_t {
  Ieee,         ///< The top exponent is for infinities and NaNs.
  TopIsNan,     ///< Only the largest magnitude is, and overflow gives it.
  MinusZeroNan, ///< There is one zero, and overflow gives NaN.
  None,         ///< Overflow saturates.
};

struct Format {
  DType dtype;
  int bias;
  Specials specials;

  int stored_digits() const { return digits_of(dtype) - 1; }
  /// e8m0 is a bare exponent: no sign, no zero and no subnormals.
  bool is_exponent() const { return dtype == DType::Float8E8M0Fnu; }
  int sign_bit() const { return is_exponent() ? 0 : 1 << (bits_of(dtype) - 1); }
  int top() const { return is_exponent() ? 0xff : sign_bit() - 1; }
  int infinity_code() const { return top() >> stored_digits() << stored_digits(); }

  int largest_finite() const {
    if (specials == Specials::Ieee) return infinity_code() - 1;
    return specials == Specials::TopIsNan ? top() - 1 : top();
  }
};

const Format& format_of(DType dtype) {
  static constexpr auto formats = std::to_array<Format>({
      {DType::Float4E2M1Fn, 1, Specials::None},
      {DType::Float6E2M3Fn, 1, Specials::None},
      {DType::Float6E3M2Fn, 3, Specials::None},
      {DType::Float8E3M4, 3, Specials::Ieee},
      {DType::Float8E4M3, 7, Specials::Ieee},
      {DType::Float8E4M3Fn, 7, Specials::TopIsNan},
      {DType::Float8E4M3Fnuz, 8, Specials::MinusZeroNan},
      {DType::Float8E4M3B11Fnuz, 11, Specials::MinusZeroNan},
      {DType::Float8E5M2, 15, Specials::Ieee},
      {DType::Float8E5M2Fnuz, 16, Specials::MinusZeroNan},
      {DType::Float8E8M0Fnu, 127, Specials::TopIsNan},
  });
  return *std::ranges::find(formats, dtype, &Format::dtype);
}

Term decode_float(Term code, const Format& format) {
  const int digits = format.stored_digits();
  const Term magnitude = code & format.top();
  const Term normal =
      ((magnitude + ((127 - format.bias) << digits)) << (23 - digits)).bitcast(DType::Float32);
  const Term steps = format.is_exponent() ? normal.constant(0.5) : magnitude.to(DType::Float32);
  Term size =
      where(magnitude < (1 << digits), steps * std::ldexp(1.0, 1 - format.bias - digits), normal);
  size = where(magnitude > format.largest_finite(), not_a_number, size);
  if (format.specials == Specials::Ieee)
    size = where(magnitude == format.infinity_code(), infinity, size);
  if (format.specials == Specials::MinusZeroNan)
    size = where(code == format.sign_bit(), not_a_number, size);
  return where((code & format.sign_bit()) != 0, -size, size);
}

/// The code of a magnitude, to nearest even, as if there were no largest.
Term unbounded_code(Term size, const Format& format) {
  const int digits = format.stored_digits();
  const int dropped = digits_of(size.dtype()) - 1 - digits;
  const Term bits = size.bits();
  const Term is_odd = format.is_exponent() ? bits.constant(1) : (bits >> dropped) & 1;
  const Term rounded =
      ((bits + (std::ldexp(1.0, dropped - 1) - 1) + is_odd) >> dropped).to(DType::Int32);
  const Term normal = rounded - ((max_exponent_of(size.dtype()) - format.bias) << digits);
  if (format.is_exponent()) return max(normal, 0);
  const Term steps = call(MathFunction::Rint, size * std::ldexp(1.0, format.bias - 1 + digits));
  return where(size < std::ldexp(1.0, 1 - format.bias), steps.to(DType::Int32), normal);
}

Term encode_float(Term x, const Format& format) {
  const Term code = unbounded_code(abs(x), format);
  const Term overflows = code > format.largest_finite() || !is_finite(x);
  const Term sign = where(has_sign_bit(x), format.sign_bit(), code.constant(0));
  switch (format.specials) {
  case Specials::Ieee:
    return where(is_nan(x), format.top(), where(overflows, format.infinity_code(), code)) | sign;
  case Specials::TopIsNan:
    return where(format.is_exponent() ? overflows || x <= 0 : overflows, format.top(), code) | sign;
  case Specials::MinusZeroNan:
    return where(overflows, format.sign_bit(), where(code == 0, code, code | sign));
  default: return where(is_nan(x), 0, min(code, format.top()) | sign);
  }
}

bool has_sign(DType dtype) { return name_of(dtype).starts_with("int"); }

} // namespace

Scalar decode_narrow(Builder& b, ir::Value* byte, DType dtype) {
  const Term code(b, byte);
  const int unused = 8 - bits_of(dtype);
  const Term number =
      info(dtype).kind == DTypeKind::NarrowFloat
          ? decode_float(code.to(DType::Int32), format_of(dtype))
          : (code << unused).to(has_sign(dtype) ? DType::Int8 : DType::UInt8) >> unused;
  return {number.value(), {number.dtype()}};
}

ir::Value* encode_narrow(const Context& context, const Scalar& number, DType dtype) {
  const DType from = Context::working_dtype(number.type, number.is_constant);
  if (info(dtype).kind == DTypeKind::NarrowFloat) {
    const Format& format = format_of(dtype);
    const bool is_exact_in_float32 = from == DType::Float32 || bits_of(from) <= 16;
    const DType wide =
        is_exact_in_float32 && !format.is_exponent() ? DType::Float32 : DType::Float64;
    return encode_float(context.term(number, wide), format).to(DType::UInt8).value();
  }
  const int count = 1 << bits_of(dtype);
  const int least = has_sign(dtype) ? -count / 2 : 0;
  Term whole = context.term(number, DType::Int8);
  // As for wider integers, a float saturates and an integer wraps.
  if (is_float(from)) whole = min(max(whole, least), least + count - 1);
  return (whole & (count - 1)).to(DType::UInt8).value();
}

} // namespace ws::builtins
