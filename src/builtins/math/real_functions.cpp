#include "builtins/math/real_functions.h"

#include "builtins/arithmetic.h"
#include "builtins/math/float_parts.h"

#include <algorithm>
#include <numbers>

namespace ws::builtins {
namespace {

const Scalar& real_argument(const Context& context, const Value& argument) {
  return context.scalar(argument, "the argument of this function");
}

ir::Values converted(const Context& context, const Arguments& arguments, DType dtype) {
  ir::Values operands;
  for (const Value& argument : arguments)
    operands.push_back(context.as(real_argument(context, argument), dtype));
  return operands;
}

Value scale(const Context& context, const Value& number, double factor, ScalarType type) {
  return binary(context, BinaryOperator::Multiply,
                context.cast(real_argument(context, number), type),
                context.cast(context.python_float(factor), type));
}

} // namespace

ScalarType common_real_type(const Context& context, const Arguments& arguments) {
  ScalarType type;
  for (const Value& argument : arguments)
    type = context.rules.unify(type, real_argument(context, argument).type);
  return type;
}

Scalar call_real(const Context& context, ir::MathFunction function, ScalarType type,
                 const Arguments& arguments) {
  // Only the exact functions fold; the others would leave float64 code in a float32 kernel.
  const bool folds = is_exact(function) && std::ranges::all_of(arguments, [&](const Value& given) {
                       return real_argument(context, given).is_constant;
                     });
  const DType dtype = Context::working_dtype(type, folds);
  if (context.fastmath && dtype == DType::Float32 && !folds) function = fast_form(function);
  return context.result(context.b.math(function, converted(context, arguments, dtype)), type,
                        folds);
}

Scalar fused_multiply_add(const Context& context, ScalarType type, const Arguments& arguments) {
  return {context.b.emit(ir::Opcode::Fma, type.dtype, converted(context, arguments, type.dtype)),
          type};
}

Scalar as_float(const Context& context, const Value& number) {
  const Scalar& x = real_argument(context, number);
  return context.cast(x, context.rules.inexact(x.type));
}

Builtin::Expand float_test(ir::Term (*test)(ir::Term)) {
  return [test](const Context& context, const Arguments& arguments) {
    const Scalar x = as_float(context, arguments[0]);
    return context.result(test({context.b, x.value}).value(), {DType::Bool}, x.is_constant);
  };
}

Value to_radians(const Context& context, const Value& degrees, ScalarType type) {
  return scale(context, degrees, std::numbers::pi / 180, type);
}

Value to_degrees(const Context& context, const Value& radians, ScalarType type) {
  return scale(context, radians, 180 / std::numbers::pi, type);
}

Value ldexp(const Context& context, const Arguments& arguments) {
  const Scalar& x = real_argument(context, arguments[0]);
  const ScalarType type = context.rules.narrowest_inexact(x.type);
  const ir::Term exponent(context.b, context.integer(arguments[1], "the exponent").value);
  return Scalar{scale_by_power_of_two(context.term(x, type.dtype), exponent).value(), type};
}

Value nextafter(const Context& context, const Arguments& arguments) {
  const ScalarType type = context.rules.inexact(common_real_type(context, arguments));
  const ir::Values operands = converted(context, arguments, type.dtype);
  return Scalar{next_after({context.b, operands[0]}, {context.b, operands[1]}).value(), type};
}

Value pow(const Context& context, const Arguments& arguments) {
  const ScalarType common =
      context.rules.inexact_without_half(common_real_type(context, arguments));
  const Scalar& base = *arguments[0].as<Scalar>();
  const DType exponent = arguments[1].as<Scalar>()->type.dtype;
  // CUDA has a form for an int32 exponent, which keeps the base's type.
  if (is_float(base.type.dtype) && is_signed(exponent) && bits_of(exponent) <= 32)
    return binary(context, BinaryOperator::Power, base, arguments[1]);
  return call_real(context, ir::MathFunction::Pow, common, arguments);
}

std::vector<std::string> parameters_of(ir::MathFunction function) {
  if (function == ir::MathFunction::Atan2) return {"y", "x"};
  std::vector<std::string> parameters{"x", "y"};
  parameters.resize(info(function).arity);
  return parameters;
}

} // namespace ws::builtins
