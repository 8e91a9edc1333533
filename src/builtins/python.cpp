// Python's own built-in functions.

#include "builtins/arithmetic.h"
#include "builtins/array_methods.h"
#include "builtins/attributes.h"
#include "builtins/builtin.h"
#include "builtins/comparisons.h"
#include "builtins/ranges.h"
#include "builtins/times.h"
#include "builtins/vectors.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using ir::Opcode;

Value length(const Context& context, const Arguments& arguments) {
  if (const std::optional<Value> own = context.call_method("__len__", arguments)) return *own;
  if (const auto* object = arguments[0].as<Object>(); object && object->type->length)
    return context.index(object->type->length(context.b, object->parts));
  if (const auto* tuple = arguments[0].as<Tuple>())
    return context.python_int(std::ssize(tuple->elements));
  if (const auto* bytes = arguments[0].as_static<Bytes>())
    return context.python_int(bytes->memory->count);
  if (const std::optional<Range> range = as_range(arguments[0]))
    return context.index(range->length(context.b));
  return array_length(context, context.array(arguments[0], "the argument of len"));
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
  if (const std::optional<Value> own = context.call_method("__abs__", arguments)) return *own;
  if (const Tuple* vector = as_vector(arguments[0]))
    return map_vector(context, *vector,
                      [&](const Value& x) { return absolute(context, *x.as<Scalar>()); });
  if (is_time(arguments[0])) return negate_duration(context, arguments[0], true);
  return absolute(context, context.number(arguments[0], "the argument of abs"));
}

template <Opcode opcode> Value extremum(const Context& context, const Arguments& arguments) {
  if (const auto* array = arguments[0].as<Array>(); array && arguments.size() == 1)
    return extremum_of_array(context, *array, opcode, context.rules.extrema_propagate_nan());
  const Arguments candidates = arguments.size() == 1 ? elements_of(arguments[0]) : arguments;
  if (candidates.empty() || (arguments.size() == 1 && !arguments[0].as<Tuple>()))
    context.fail("min and max need two or more numbers, or a tuple or an array of them",
                 "Give another.");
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

Value sum(const Context& context, const Arguments& arguments) {
  if (const auto* array = arguments[0].as<Array>(); array && array->extents.size() == 1)
    return reduce_array(context, *array, "sum");
  if (!arguments[0].as<Tuple>())
    context.fail(concat("sum needs a tuple or a 1-d array, not ", describe(arguments[0])),
                 "Add the numbers up in a loop.");
  Value total = context.python_int(0);
  for (const Value& element : elements_of(arguments[0]))
    total = binary(context, BinaryOperator::Add, total, element);
  return total;
}

template <bool needs_all> Value any_or_all(const Context& context, const Arguments& arguments) {
  if (!arguments[0].as<Tuple>())
    return reduce_array(context, context.array(arguments[0], "the argument, if it is no tuple,"),
                        needs_all ? "all" : "any");
  Value found = context.python_bool(needs_all);
  for (const Value& element : elements_of(arguments[0]))
    found = binary(context, needs_all ? BinaryOperator::And : BinaryOperator::Or, found,
                   truth(context, element));
  return found;
}

Value make_slice(const Context& context, const Arguments& arguments) {
  if (arguments.size() > 3)
    context.fail(concat("slice takes 1 to 3 arguments, not ", arguments.size()),
                 "Write slice(stop), slice(start, stop) or slice(start, stop, step).");
  Slice slice{arguments.size() == 1 ? Arguments{None{}, arguments[0]} : arguments};
  slice.bounds.resize(3);
  return slice;
}

/// The frontend knows these by name.
Value misplaced_iterator(const Context& context, const Arguments& /*arguments*/) {
  context.fail("enumerate(), zip(), reversed() and unroll() can only be looped over directly",
               "Write it in the `for` statement.");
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
  table.push_back({module, "sum", {"x"}, "The sum of a tuple or of a 1-d array.", sum});
  table.push_back({module,
                   "any",
                   {"x"},
                   "Whether any element of a tuple or an array is true.",
                   any_or_all<false>});
  table.push_back({module,
                   "all",
                   {"x"},
                   "Whether every element of a tuple or an array is true.",
                   any_or_all<true>});
  table.push_back({module,
                   "slice",
                   {"stop"},
                   "What `start:stop:step` means in an index.",
                   make_slice,
                   variadic});
  table.push_back(
      {module, "range", {"stop"}, "Integers, for a `for` loop to run over.", make_range, variadic});
  table.push_back({module,
                   "enumerate",
                   {"iterable", "start"},
                   "In a `for` statement: the elements, counted.",
                   misplaced_iterator,
                   Builtin::Form::Optional});
  table.push_back({module,
                   "zip",
                   {"iterable"},
                   "In a `for` statement: tuples of elements, until the shortest ends.",
                   misplaced_iterator,
                   variadic});
  table.push_back({module,
                   "reversed",
                   {"iterable"},
                   "In a `for` statement: the elements, last first.",
                   misplaced_iterator});
  add_intrinsic(table, "unroll", {"iterable"}, misplaced_iterator,
                "In a `for` statement: the body is written out for each element, of which there "
                "must be a constant number. Those of a range are constants.");
}

} // namespace ws::builtins
