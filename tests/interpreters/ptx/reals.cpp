// Float arithmetic and conversions. An approximate instruction gives the correctly rounded result,
// which is one of those that the manual allows.

#include "interpreters/ptx/statement.h"

#include <cmath>
#include <limits>

namespace interpreter::ptx {
namespace {

/// A format, with what `.ftz` and `.sat` do to it.
struct Real {
  Format format;
  bool flushes = false;
  bool saturates = false;

  double read(u64 x) const { return format.value(flushes ? format.flushed(x) : x); }

  u64 written(double x) const {
    if (saturates) x = x > 0 ? std::min(x, 1.0) : 0;
    // Only double precision keeps a NaN's payload.
    if (std::isnan(x) && format.bits < 64) return ones(format.bits - 1);
    return flushes ? format.flushed(format.encoded(x)) : format.encoded(x);
  }
};

/// From `.rn`, `.rzi` and their kin.
Step rounding_by(std::string_view modifier, Step step) {
  if (modifier.empty() || modifier[1] == 'n') return step;
  const int mode = modifier[1] == 'z'   ? FE_TOWARDZERO
                   : modifier[1] == 'm' ? FE_DOWNWARD
                                        : FE_UPWARD;
  return [mode, step = std::move(step)](Warp& warp, u32 lanes) {
    const RoundingMode rounding(mode);
    step(warp, lanes);
  };
}

/// Applies a function of bits to each half, if the type is a pair.
template <size_t count, typename Function> Step on_each_half(const Statement& s, Function one) {
  if (!s.type().is_pair) return elementwise<count>(s, one);
  return elementwise<count>(s, [one, bits = s.type().bits](auto... pairs) {
    return low_bits(one(pairs...), bits) | one(pairs >> bits...) << bits;
  });
}

template <size_t count, typename Function> Step on_values(Statement& s, Function function) {
  const Real real{s.type().format(), s.take("ftz"), s.take("sat")};
  return on_each_half<count>(
      s, [=](auto... bits) { return real.written(function(real.read(bits)...)); });
}

/// `rcp` and `rsqrt` with `.approx.ftz.f64` read and write only the upper word.
template <typename Function> Step approximated(Statement& s, Function function) {
  if (s.type().bits < 64 || !s.take("ftz")) return on_values<1>(s, function);
  return elementwise<1>(s, [=](u64 x) {
    const Real real{double_precision, true};
    const double result = function(real.read(x & ~ones(32)));
    return (std::isnan(result) ? ones(63) : real.written(result)) & ~ones(32);
  });
}

Step approximation(Statement& s) {
  if (s.name == "rcp") return approximated(s, [](double x) { return 1 / x; });
  if (s.name == "rsqrt")
    return approximated(s, [](double x) { return static_cast<double>(1 / sqrtl(x)); });
  if (s.name == "sqrt") return on_values<1>(s, [](double x) { return std::sqrt(x); });
  if (s.name == "ex2") return on_values<1>(s, [](double x) { return std::exp2(x); });
  if (s.name == "lg2") return on_values<1>(s, [](double x) { return std::log2(x); });
  if (s.name == "sin") return on_values<1>(s, [](double x) { return std::sin(x); });
  if (s.name == "cos") return on_values<1>(s, [](double x) { return std::cos(x); });
  if (s.name == "tanh") return on_values<1>(s, [](double x) { return std::tanh(x); });
  if (s.name != "div") return nullptr;
  // It multiplies by a reciprocal, which is flushed if the divisor is huge.
  return on_values<2>(s, [](double a, double b) {
    return std::fabs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
  });
}

/// From sm_100 on, the first operand of a sum and the factors of an `fma` may be 16 bits wide.
Step mixed_precision(Statement& s) {
  const Format narrow = s.type(1).format();
  const Real wide{s.type().format(), false, s.take("sat")};
  if (s.name == "fma")
    return elementwise<3>(s, [=](u64 a, u64 b, u64 c) {
      return wide.written(wide.format.fused(narrow.value(a), narrow.value(b), wide.read(c)));
    });
  if (s.name != "add" && s.name != "sub") return nullptr;
  return elementwise<2>(s, [=, sign = s.name == "add" ? 1.0 : -1.0](u64 a, u64 c) {
    return wide.written(narrow.value(a) + sign * wide.read(c));
  });
}

Step rounded_operation(Statement& s) {
  if (s.types.size() == 2) return mixed_precision(s);
  if (s.name == "add") return on_values<2>(s, std::plus());
  if (s.name == "sub") return on_values<2>(s, std::minus());
  if (s.name == "mul") return on_values<2>(s, std::multiplies());
  if (s.name == "div") return s.take("full"), on_values<2>(s, std::divides());
  if (s.name == "rcp") return on_values<1>(s, [](double x) { return 1 / x; });
  if (s.name == "sqrt") return on_values<1>(s, [](double x) { return std::sqrt(x); });
  if (s.name != "fma" && s.name != "mad") return nullptr;
  return on_values<3>(s, [format = s.type().format()](double a, double b, double c) {
    return format.fused(a, b, c);
  });
}

Step extreme(Statement& s) {
  const auto of_two = [pick = s.name == "min" ? minimum : maximum,
                       passes_nan = s.take("NaN")](double a, double b) {
    return passes_nan && std::isunordered(a, b) ? std::numeric_limits<double>::quiet_NaN()
                                                : pick(a, b);
  };
  if (s.operands.size() == 3) return on_values<2>(s, of_two);
  return on_values<3>(s, [=](double a, double b, double c) { return of_two(of_two(a, b), c); });
}

Step sign_operation(Statement& s) {
  const Format format = s.type().format();
  const u64 sign = format.sign();
  if (s.name == "copysign")
    return elementwise<2>(s, [=](u64 a, u64 b) { return (a & sign) | (b & ~sign); });
  return on_each_half<1>(s, [=, flushes = s.take("ftz"), negates = s.name == "neg"](u64 given) {
    const u64 x = flushes ? format.flushed(given) : given;
    return negates ? x ^ sign : x & ~sign;
  });
}

Step from_integer(Statement& s) {
  const Type to = s.type();
  const Integer from = s.type(1).integer();
  if (to.is_float())
    return elementwise<1>(s, [=](u64 x) { return to.format().encoded_integer(from(x)); });
  // The result is extended to the width of its register, which may be more than the type's.
  return elementwise<1>(s, [from, type = to.integer(), saturates = s.take("sat")](u64 x) {
    return type(saturates ? type.clamped(from(x)) : static_cast<u64>(from(x)));
  });
}

Step from_float(Statement& s, bool is_made_whole) {
  const Type to = s.type();
  const bool flushes = s.take("ftz");
  const bool saturates = s.take("sat");
  const Real from{s.type(1).format(), flushes && s.type(1).bits == 32};
  const auto read = [=](u64 x) {
    return is_made_whole ? std::nearbyint(from.read(x)) : from.read(x);
  };
  if (!to.is_float()) {
    if (!is_made_whole) refuse("a conversion to an integer needs a rounding mode");
    const u64 for_nan = bit_at(to.bits - 1, from.format.bits == 64 || to.bits == 64);
    return elementwise<1>(s, [=, type = to.integer()](u64 x) {
      return type(std::isnan(read(x)) ? for_nan : saturated(read(x), type));
    });
  }
  const Real real{to.format(), flushes && to.bits == 32, saturates};
  const auto one = [=](u64 x) { return real.written(read(x)); };
  if (!to.is_pair) return elementwise<1>(s, one);
  return elementwise<2>(s, [=](u64 high, u64 low) { return one(high) << 16 | one(low); });
}

} // namespace

Step decode_float_arithmetic(Statement& s) {
  if (s.types.empty() || !s.type().is_float()) return nullptr;
  if (s.name == "abs" || s.name == "neg" || s.name == "copysign") return sign_operation(s);
  if (s.name == "min" || s.name == "max") return extreme(s);
  if (s.take("approx")) return approximation(s);
  const std::string_view rounding = s.take_one({"rn", "rz", "rm", "rp"});
  Step step = rounded_operation(s);
  return step ? rounding_by(rounding, std::move(step)) : nullptr;
}

Step decode_conversion(Statement& s) {
  if (s.name != "cvt") return nullptr;
  const std::string_view rounding =
      s.take_one({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"});
  return rounding_by(rounding, s.type(1).is_float() ? from_float(s, rounding.ends_with('i'))
                                                    : from_integer(s));
}

} // namespace interpreter::ptx
