// Python's `math` module, and CUDA's `fma` and `cbrt`.

#include "builtins/arithmetic.h"
#include "builtins/builtin.h"
#include "types/text.h"

#include <algorithm>
#include <limits>
#include <numbers>

namespace ws::builtins {
namespace {

using ir::MathFunction;

bool is_rounding(MathFunction function) {
  return function == MathFunction::Floor || function == MathFunction::Ceil ||
         function == MathFunction::Trunc;
}

ScalarType common_type(const Context& context, const Arguments& arguments,
                       std::string_view function) {
  ScalarType type;
  for (const Value& argument : arguments)
    type = context.rules.unify(type,
                               context.scalar(argument, concat("an argument of ", function)).type);
  return type;
}

ir::Values converted(const Context& context, const Arguments& scalars, DType dtype) {
  ir::Values operands;
  for (const Value& argument : scalars)
    operands.push_back(context.as(*argument.as<Scalar>(), dtype));
  return operands;
}

Value apply(const Context& context, const ir::MathFunctionInfo& entry, const Arguments& arguments) {
  ScalarType type = common_type(context, arguments, concat("math.", entry.name));
  if (is_rounding(entry.function) && !is_float(type.dtype))
    return context.cast(*arguments[0].as<Scalar>(), context.rules.rounded(type));

  type = context.rules.inexact(type);
  const bool from_constants = std::ranges::all_of(
      arguments, [](const Value& argument) { return argument.as<Scalar>()->is_constant; });
  // Only the exact functions fold; the others would leave float64 code in a float32 kernel.
  const DType dtype = Context::working_dtype(type, from_constants && entry.sleef.empty());
  return context.result(context.b.math(entry.function, converted(context, arguments, dtype)), type,
                        from_constants);
}

Value fused_multiply_add(const Context& context, const Arguments& arguments) {
  const ScalarType type = context.rules.inexact(common_type(context, arguments, "fma"));
  return Scalar{
      context.b.emit(ir::Opcode::Fma, type.dtype, converted(context, arguments, type.dtype)), type};
}

void add_scaling(BuiltinTable& table, const std::string& name, const std::string& doc,
                 double factor) {
  const auto expand = [=](const Context& context, const Arguments& arguments) {
    const ScalarType type =
        context.rules.inexact(context.scalar(arguments[0], "the argument of math." + name).type);
    return binary(context, BinaryOperator::Multiply, context.cast(*arguments[0].as<Scalar>(), type),
                  context.cast(context.python_float(factor), type));
  };
  table.push_back({"math", name, {"x"}, doc, expand});
}

/// Adds a test that compares a magnitude with infinity.
void add_predicate(BuiltinTable& table, const std::string& name, const std::string& doc,
                   ir::Opcode comparison, bool is_negated) {
  const auto expand = [=](const Context& context, const Arguments& arguments) {
    ir::Builder& b = context.b;
    const Scalar& x = context.scalar(arguments[0], "the argument of math." + name);
    ir::Value* magnitude =
        b.math(MathFunction::Fabs, {context.cast(x, context.rules.inexact(x.type)).value});
    ir::Value* infinity = b.real(magnitude->type, std::numeric_limits<double>::infinity());
    ir::Value* holds = b.bit_xor(b.binary(comparison, magnitude, infinity), b.boolean(is_negated));
    return context.result(holds, {DType::Bool}, x.is_constant);
  };
  table.push_back({"math", name, {"x"}, doc, expand});
}

} // namespace

void add_math(BuiltinTable& table) {
  for (const ir::MathFunctionInfo& entry : ir::math_functions) {
    if (entry.function == MathFunction::Rint) continue;
    std::vector<std::string> parameters{"x", "y"};
    parameters.resize(entry.arity);
    table.push_back({"math", std::string(entry.name), parameters,
                     concat("C's `", entry.name, "`, in the precision of its arguments."),
                     [&entry](const Context& context, const Arguments& arguments) {
                       return apply(context, entry, arguments);
                     }});
  }
  add_intrinsic(table, "fma", {"a", "b", "c"}, fused_multiply_add, "`a * b + c`, rounded once.");
  add_intrinsic(
      table, "cbrt", {"x"},
      [](const Context& context, const Arguments& arguments) {
        return apply(context, info(MathFunction::Cbrt), arguments);
      },
      "The real cube root.");
  add_scaling(table, "radians", "`x` degrees in radians.", std::numbers::pi / 180);
  add_scaling(table, "degrees", "`x` radians in degrees.", 180 / std::numbers::pi);
  add_predicate(table, "isnan", "Whether `x` is NaN.", ir::Opcode::Le, true);
  add_predicate(table, "isinf", "Whether `x` is infinite.", ir::Opcode::Eq, false);
  add_predicate(table, "isfinite", "Whether `x` is neither infinite nor NaN.", ir::Opcode::Lt,
                false);
}

} // namespace ws::builtins
