// Python's `round`.

#include "builtins/arithmetic.h"
#include "builtins/builtin.h"
#include "builtins/math/float_parts.h"

#include <limits>

namespace ws::builtins {
namespace {

using ir::MathFunction;

constexpr int max_exact_power_of_ten = 22;
constexpr int max_power_of_ten = 308;

/// Scales, rounds and scales back, in float64, as Numba does.
ir::Value* round_to_digits(ir::Builder& b, ir::Value* x, ir::Value* digits) {
  const auto ten_to = [&](ir::Value* exponent) {
    return power_by_squaring(b, b.real(DType::Float64, 10), b.min(exponent, 2 * max_power_of_ten));
  };
  const auto is_finite = [&](ir::Value* value) {
    return b.lt(b.math(MathFunction::Fabs, {value}),
                b.real(DType::Float64, std::numeric_limits<double>::infinity()));
  };
  const auto to_decimals = [&] {
    ir::Value* is_split = b.lt(max_exact_power_of_ten, digits);
    ir::Value* first = ten_to(b.select(is_split, b.sub(digits, max_exact_power_of_ten), digits));
    ir::Value* second = b.select(is_split, b.real(DType::Float64, 1e22), 1);
    ir::Value* scaled = b.mul(b.mul(x, first), second);
    ir::Value* rounded = b.div(b.div(b.math(MathFunction::Rint, {scaled}), second), first);
    return ir::Values{b.select(is_finite(scaled), rounded, x)};
  };
  const auto to_tens = [&] {
    ir::Value* scale = ten_to(b.negate(b.max(digits, -max_power_of_ten)));
    ir::Value* rounded = b.mul(b.math(MathFunction::Rint, {b.div(x, scale)}), scale);
    ir::Value* vanishes = b.bit_and(b.lt(digits, -max_power_of_ten), is_finite(x));
    return ir::Values{b.select(vanishes, b.mul(x, 0), rounded)};
  };
  return b.branch(b.le(0, digits), to_decimals, to_tens)[0];
}

Value round(const Context& context, const Arguments& arguments) {
  ir::Builder& b = context.b;
  const Scalar& x = context.scalar(arguments[0], "the argument of round");
  if (arguments.size() == 2) {
    ir::Value* digits =
        context.as(context.integer(arguments[1], "the number of digits"), DType::Int64);
    return context.result(round_to_digits(b, context.as(x, DType::Float64), digits),
                          context.rules.inexact_without_half(x.type), false);
  }
  const ScalarType type = context.rules.nearest(x.type);
  if (!is_float(x.type.dtype)) return context.cast(x, type);
  ir::Value* rounded = is_float(type.dtype) ? b.math(MathFunction::Rint, {x.value})
                                            : nearest_int64({b, x.value}).value();
  return context.result(rounded, type, x.is_constant);
}

} // namespace

void add_rounding(BuiltinTable& table) {
  table.push_back(
      {"builtins",
       "round",
       {"x", "ndigits"},
       "`x` to the nearest, ties to even. Under `cuda.jit` and with no `ndigits`, an int64.",
       round,
       Builtin::Form::Optional});
}

} // namespace ws::builtins
