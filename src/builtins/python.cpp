// Python's own built-in functions.

#include "builtins/arithmetic.h"
#include "builtins/attributes.h"
#include "builtins/builtin.h"
#include "builtins/comparisons.h"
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

Value to_complex(const Context& context, const Arguments& arguments) {
  if (arguments.size() == 1) {
    const Scalar& z = context.number(arguments[0], "the argument of complex");
    if (z.imag) return z;
    return to_complex(context, {z, context.python_bool(false)});
  }
  const Scalar& real = context.scalar(arguments[0], "the real part");
  const Scalar& imag = context.scalar(arguments[1], "the imaginary part");
  const ScalarType common = context.rules.unify(real.type, imag.type);
  const ScalarType type =
      complex_of(is_float(common.dtype) ? common : context.rules.python_float());
  const bool from_constants = real.is_constant && imag.is_constant;
  const DType dtype = component_of(Context::working_dtype(type, from_constants));
  return context.result(Complex{context.term(real, dtype), context.term(imag, dtype)}, type,
                        from_constants);
}

Value magnitude(const Context& context, const Arguments& arguments) {
  return absolute(context, context.number(arguments[0], "the argument of abs"));
}

template <Opcode opcode> Value extremum(const Context& context, const Arguments& arguments) {
  const Arguments candidates = arguments.size() == 1 ? elements_of(arguments[0]) : arguments;
  if (candidates.empty() || (arguments.size() == 1 && !arguments[0].as<Tuple>()))
    context.fail("min and max need two or more numbers, or a tuple of them",
                 "To search an array, loop over its elements.");
  constexpr std::string_view role = "an argument of min or max";
  Scalar best = context.scalar(candidates[0], role);
  for (size_t at = 1; at < candidates.size(); ++at)
    best = extremum_of_two(context, opcode, best, context.scalar(candidates[at], role),
                           context.rules.extrema_propagate_nan());
  return best;
}

Value to_the_power(const Context& context, const Arguments& arguments) {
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
  table.push_back({module,
                   "complex",
                   {"real", "imag"},
                   "A complex number, as wide as its parts.",
                   to_complex,
                   Builtin::Form::Optional});
  table.push_back(
      {module, "abs", {"x"}, "The magnitude of `x`, in its type or that of its parts.", magnitude});
  table.push_back({module, "pow", {"base", "exp"}, "`base ** exp`.", to_the_power});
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
