// Python's `cmath` module.

#include "builtins/arithmetic.h"
#include "builtins/math/complex_functions.h"
#include "builtins/math/real_functions.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using ir::MathFunction;
using ir::Term;

constexpr std::string_view module = "cmath";

struct Argument {
  Complex z;
  ScalarType type;
};

Argument complex_argument(const Context& context, const Value& argument) {
  const Scalar& number = context.number(argument, "the argument of a cmath function");
  const ScalarType type = complex_of(component_of(context.rules.inexact(number.type)));
  return {context.as_complex(number, type.dtype), type};
}

Value apply(const Context& context, const ComplexFunction& function, const Value& argument) {
  const auto [z, type] = complex_argument(context, argument);
  return context.result(function.apply(z), type, false);
}

Value logarithm(const Context& context, const Arguments& arguments) {
  const ComplexFunction& log = *find_complex_form(MathFunction::Log);
  Value natural = apply(context, log, arguments[0]);
  if (arguments.size() == 1) return natural;
  return binary(context, BinaryOperator::Divide, natural, apply(context, log, arguments[1]));
}

Value phase(const Context& context, const Arguments& arguments) {
  const auto [z, type] = complex_argument(context, arguments[0]);
  return Scalar{atan2(z.imag, z.real).value(), component_of(type)};
}

Value polar(const Context& context, const Arguments& arguments) {
  const auto [z, type] = complex_argument(context, arguments[0]);
  return Tuple{
      {Scalar{hypot(z.real, z.imag).value(), component_of(type)}, phase(context, arguments)}};
}

Value rect(const Context& context, const Arguments& arguments) {
  const ScalarType type = complex_of(context.rules.inexact(common_real_type(context, arguments)));
  const auto part = [&](size_t at) {
    return context.term(*arguments[at].as<Scalar>(), component_of(type.dtype));
  };
  const Term length = part(0);
  const Term angle = part(1);
  const Complex z = from_polar(length, angle);
  // As in Python, a length of 0 in no direction is +0.
  const Term vanishes = length == 0 && !is_finite(angle);
  return context.result(Complex{where(vanishes, 0, z.real), where(vanishes, 0, z.imag)}, type,
                        false);
}

void add_test(BuiltinTable& table, std::string name, std::string doc, Term (*test)(Complex)) {
  const auto expand = [test](const Context& context, const Arguments& arguments) {
    return Scalar{test(complex_argument(context, arguments[0]).z).value(), {DType::Bool}};
  };
  table.push_back({module, std::move(name), {"z"}, std::move(doc), expand});
}

} // namespace

void add_cmath(BuiltinTable& table) {
  for (const ComplexFunction& function : complex_functions()) {
    if (function.real_form == MathFunction::Log || !function.is_in_cmath) continue;
    const auto expand = [&function](const Context& context, const Arguments& arguments) {
      return apply(context, function, arguments[0]);
    };
    const std::string name(info(function.real_form).name);
    table.push_back({module, name, {"z"}, concat("The complex `", name, "`."), expand});
  }
  table.push_back({module,
                   "log",
                   {"z", "base"},
                   "The complex logarithm, by default the natural one.",
                   logarithm,
                   Builtin::Form::Optional});
  table.push_back({module, "phase", {"z"}, "The angle of `z`, from -π to π.", phase});
  table.push_back({module, "polar", {"z"}, "`(abs(z), phase(z))`.", polar});
  table.push_back(
      {module, "rect", {"r", "phi"}, "The number of length `r` and angle `phi`.", rect});
  add_test(table, "isnan", "Whether either part is NaN.", has_nan);
  add_test(table, "isinf", "Whether either part is infinite.",
           [](Complex z) { return is_infinite(z.real) || is_infinite(z.imag); });
  add_test(table, "isfinite", "Whether both parts are finite.",
           [](Complex z) { return is_finite(z.real) && is_finite(z.imag); });
}

} // namespace ws::builtins
