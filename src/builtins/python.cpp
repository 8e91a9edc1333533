// Python's own built-in functions.

#include "builtins/arithmetic.h"
#include "builtins/builtin.h"
#include "builtins/comparisons.h"
#include "builtins/subscripts.h"
#include "types/text.h"

namespace ws::builtins {
namespace {

using ir::Opcode;

Value length(const Context& context, const Arguments& arguments) {
  if (const auto* tuple = arguments[0].as<Tuple>())
    return context.python_int(std::ssize(tuple->elements));
  const Array& array = context.array(arguments[0], "the argument of len");
  if (array.extents.empty()) context.fail("a 0-d array has no length", "Use its size, which is 1.");
  return elements_of(array_attribute(context, array, "shape")).front();
}

Value to_int(const Context& context, const Arguments& arguments) {
  const Scalar& x = context.scalar(arguments[0], "the argument of int");
  return context.cast(x, context.rules.integral(x.type));
}

Value to_float(const Context& context, const Arguments& arguments) {
  if (const auto* text = arguments[0].as_static<std::string>())
    if (*text == "inf" || *text == "-inf" || *text == "nan")
      return context.python_float(std::stod(*text));
  const Scalar& x = context.scalar(arguments[0], "the argument of float");
  return is_float(x.type.dtype) ? x : context.cast(x, context.rules.python_float());
}

Value absolute(const Context& context, const Arguments& arguments) {
  const Scalar& x = context.scalar(arguments[0], "the argument of abs");
  ir::Builder& b = context.b;
  if (is_float(x.type.dtype))
    return context.result(b.math(ir::MathFunction::Fabs, {x.value}), x.type, x.is_constant);
  if (!is_signed(x.type.dtype)) return x;
  return context.result(b.max(x.value, b.negate(x.value)), x.type, x.is_constant);
}

Scalar extremum_of_two(const Context& context, Opcode opcode, const Scalar& first,
                       const Scalar& second) {
  ScalarType type = context.rules.unify(first.type, second.type);
  if (overflows(first, type) || overflows(second, type)) type = context.rules.python_int();
  const bool from_constants = first.is_constant && second.is_constant;
  const DType dtype = Context::working_dtype(type, from_constants);
  if (dtype == DType::Bool) opcode = opcode == Opcode::Min ? Opcode::And : Opcode::Or;

  ir::Builder& b = context.b;
  ir::Value* x = context.as(first, dtype);
  ir::Value* y = context.as(second, dtype);
  ir::Value* chosen = b.binary(opcode, x, y);
  if (is_float(dtype) && context.rules.extrema_propagate_nan())
    for (ir::Value* operand : {x, y}) chosen = b.select(b.ne(operand, operand), operand, chosen);
  return context.result(chosen, type, from_constants);
}

template <Opcode opcode> Value extremum(const Context& context, const Arguments& arguments) {
  const Arguments candidates = arguments.size() == 1 ? elements_of(arguments[0]) : arguments;
  if (candidates.empty() || (arguments.size() == 1 && !arguments[0].as<Tuple>()))
    context.fail("min and max need two or more numbers, or a tuple of them",
                 "To search an array, loop over its elements.");
  constexpr std::string_view role = "an argument of min or max";
  Scalar best = context.scalar(candidates[0], role);
  for (size_t at = 1; at < candidates.size(); ++at)
    best = extremum_of_two(context, opcode, best, context.scalar(candidates[at], role));
  return best;
}

Value power(const Context& context, const Arguments& arguments) {
  return binary(context, BinaryOperator::Power, arguments[0], arguments[1]);
}

Value divmod(const Context& context, const Arguments& arguments) {
  return Tuple{{binary(context, BinaryOperator::FloorDivide, arguments[0], arguments[1]),
                binary(context, BinaryOperator::Modulo, arguments[0], arguments[1])}};
}

Value misplaced_range(const Context& context, const Arguments& /*arguments*/) {
  context.fail("range() can only be looped over directly", "Write `for i in range(...)`.");
}

} // namespace

void add_python(BuiltinTable& table) {
  constexpr std::string_view module = "builtins";
  constexpr auto variadic = Builtin::Form::Variadic;
  table.push_back(
      {module, "len", {"x"}, "The length of a tuple, or of an array's first axis.", length});
  table.push_back({module,
                   "bool",
                   {"x"},
                   "Whether `x` is nonzero.",
                   [](const Context& context, const Arguments& arguments) {
                     return truth(context, arguments[0]);
                   }});
  table.push_back({module, "int", {"x"}, "`x` as an integer, rounded towards zero.", to_int});
  table.push_back({module, "float", {"x"}, "`x` as a float. A float keeps its width.", to_float});
  table.push_back({module, "abs", {"x"}, "The magnitude of `x`, in the same type.", absolute});
  table.push_back({module, "pow", {"base", "exp"}, "`base ** exp`.", power});
  table.push_back({module, "divmod", {"x", "y"}, "`(x // y, x % y)`.", divmod});
  table.push_back(
      {module, "min", {"x"}, "The least of the numbers.", extremum<Opcode::Min>, variadic});
  table.push_back(
      {module, "max", {"x"}, "The greatest of the numbers.", extremum<Opcode::Max>, variadic});
  table.push_back({module,
                   "range",
                   {"stop"},
                   "The integers that a `for` loop runs over.",
                   misplaced_range,
                   variadic});
}

} // namespace ws::builtins
