// Python's `math` module.

#include "builtins/arithmetic.h"
#include "builtins/math/float_parts.h"
#include "builtins/math/real_functions.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using enum ir::MathFunction;
using ir::MathFunction;
using Typing = ScalarType (TypingRules::*)(ScalarType) const;

constexpr std::string_view module = "math";

void add_function(BuiltinTable& table, MathFunction function, Typing typing) {
  const auto expand = [=](const Context& context, const Arguments& arguments) {
    const ScalarType type = (context.rules.*typing)(common_real_type(context, arguments));
    // The floor of an integer may be that integer.
    if (!is_float(type.dtype)) return context.cast(*arguments[0].as<Scalar>(), type);
    return call_real(context, function, type, arguments);
  };
  const std::string name(info(function).name);
  table.push_back({module, name, parameters_of(function),
                   concat("C's `", function == Gamma ? "tgamma" : name, "`."), expand});
}

Value logarithm(const Context& context, const Arguments& arguments) {
  const ScalarType type = context.rules.inexact(common_real_type(context, arguments));
  const Scalar natural = call_real(context, Log, type, {arguments[0]});
  if (arguments.size() == 1) return natural;
  return binary(context, BinaryOperator::Divide, natural,
                call_real(context, Log, type, {arguments[1]}));
}

Value frexp(const Context& context, const Arguments& arguments) {
  const ScalarType type = context.rules.narrowest_inexact(common_real_type(context, arguments));
  const auto [fraction, exponent] =
      split_exponent(context.term(*arguments[0].as<Scalar>(), type.dtype));
  return Tuple{{Scalar{fraction.value(), type}, Scalar{exponent.value(), {DType::Int32}}}};
}

Value modf(const Context& context, const Arguments& arguments) {
  const ScalarType type = context.rules.inexact_without_half(common_real_type(context, arguments));
  const ir::Term x = context.term(*arguments[0].as<Scalar>(), type.dtype);
  const ir::Term whole = call(Trunc, x);
  const ir::Term fraction = with_sign(where(is_infinite(x), 0, x - whole), x);
  return Tuple{{Scalar{fraction.value(), type}, Scalar{whole.value(), type}}};
}

template <auto convert> Value angle(const Context& context, const Arguments& arguments) {
  return convert(context, arguments[0],
                 context.rules.inexact_without_half(common_real_type(context, arguments)));
}

} // namespace

void add_math(BuiltinTable& table) {
  for (const MathFunction function : {Floor, Ceil, Trunc})
    add_function(table, function, &TypingRules::rounded);
  for (const MathFunction function : {Fabs, Sqrt, Exp, Exp2, Log2, Log10, Sin, Cos})
    add_function(table, function, &TypingRules::inexact);
  for (const MathFunction function :
       {Tan,   Asin,  Acos, Atan,  Atan2, Sinh, Cosh,  Tanh,   Asinh,    Acosh, Atanh,
        Expm1, Log1p, Cbrt, Hypot, Erf,   Erfc, Gamma, Lgamma, Copysign, Fmod,  Remainder})
    add_function(table, function, &TypingRules::inexact_without_half);

  const auto add = [&](std::string name, std::vector<std::string> parameters, std::string doc,
                       Builtin::Expand expand) {
    table.push_back(
        {module, std::move(name), std::move(parameters), std::move(doc), std::move(expand)});
  };
  table.push_back({module,
                   "log",
                   {"x", "base"},
                   "The logarithm, by default the natural one.",
                   logarithm,
                   Builtin::Form::Optional});
  add("pow", {"x", "y"}, "C's `pow`.", pow);
  add("ldexp", {"x", "exp"}, "`x * 2**exp`, rounded once.", ldexp);
  add("frexp", {"x"}, "`(m, e)` with `x == m * 2**e`, `0.5 <= abs(m) < 1`, and `e` an int32.",
      frexp);
  add("modf", {"x"}, "The fractional and the whole part, both with the sign of `x`.", modf);
  add("nextafter", {"x", "y"}, "The float next to `x`, towards `y`.", nextafter);
  add("radians", {"x"}, "`x` degrees in radians.", angle<to_radians>);
  add("degrees", {"x"}, "`x` radians in degrees.", angle<to_degrees>);
  add("isnan", {"x"}, "Whether `x` is NaN.", float_test(ir::is_nan));
  add("isinf", {"x"}, "Whether `x` is infinite.", float_test(ir::is_infinite));
  add("isfinite", {"x"}, "Whether `x` is neither infinite nor NaN.", float_test(ir::is_finite));
}

} // namespace ws::builtins
