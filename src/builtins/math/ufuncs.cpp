// The NumPy ufuncs that kernels can call.

#include "builtins/math/ufuncs.h"

#include "builtins/arithmetic.h"
#include "builtins/broadcast.h"
#include "builtins/comparisons.h"
#include "builtins/math/complex_functions.h"
#include "builtins/math/real_functions.h"
#include "support/text.h"

#include <algorithm>

namespace ws::builtins {
namespace {

using ir::MathFunction;
using ir::Opcode;

constexpr ScalarType bool_type{DType::Bool};

void add_function(BuiltinTable& table, MathFunction function) {
  const std::string_view c_name = info(function).name;
  const ComplexFunction* complex_form = find_complex_form(function);
  const auto apply = [=](const Context& context, const Arguments& numbers) {
    const ScalarType type = context.rules.narrowest_inexact(common_type(context, numbers));
    if (!is_complex(type.dtype) || !complex_form)
      return call_real(context, function, component_of(type), numbers);
    const Complex z = context.as_complex(*numbers[0].as<Scalar>(), type.dtype);
    return context.result(complex_form->apply(z), type, false);
  };
  add_ufunc(table, c_name.starts_with('a') ? concat("arc", c_name.substr(1)) : concat(c_name),
            info(function).arity,
            concat("`math.", c_name, "`", complex_form ? ", for complex numbers too." : "."),
            apply);
}

template <auto convert> Value angle(const Context& context, const Arguments& numbers) {
  return convert(context, numbers[0],
                 context.rules.narrowest_inexact(common_real_type(context, numbers)));
}

void add_comparison(BuiltinTable& table, const std::string& name, Comparison op) {
  const auto apply = [op](const Context& context, const Arguments& numbers) {
    common_type(context, numbers);
    return compare_as_numpy(context, op, *numbers[0].as<Scalar>(), *numbers[1].as<Scalar>());
  };
  const bool orders = op != Comparison::Equal && op != Comparison::NotEqual;
  add_ufunc(table, name, 2,
            concat("`x1 ", symbol_of(op), " x2`.",
                   orders ? " Complex numbers go by real part, then by imaginary part." : ""),
            apply);
}

template <Opcode opcode> Value logical(const Context& context, const Arguments& numbers) {
  common_type(context, numbers);
  ir::Value* first = truth(context, numbers[0]).value;
  return Scalar{context.b.binary(opcode, first, truth(context, numbers[1]).value), bool_type};
}

Value logical_negation(const Context& context, const Arguments& numbers) {
  return logical_not(context, context.number(numbers[0], "the argument of a ufunc"));
}

template <Opcode opcode, bool propagates_nan>
Value extremum(const Context& context, const Arguments& numbers) {
  const ScalarType type = common_type(context, numbers);
  const Scalar& first = *numbers[0].as<Scalar>();
  const Scalar& second = *numbers[1].as<Scalar>();
  if (!is_complex(type.dtype))
    return extremum_of_two(context, opcode, first, second, propagates_nan);
  const Complex a = context.as_complex(first, type.dtype);
  const Complex b = context.as_complex(second, type.dtype);
  const ir::Term wins = opcode == Opcode::Min ? relate(Opcode::Le, a, b) : relate(Opcode::Le, b, a);
  return context.result(where(wins || has_nan(propagates_nan ? a : b), a, b), type, false);
}

/// Unlike Numba's operators, the ufuncs do not widen to 64 bits.
ScalarType bitwise_type(const Context& context, const Arguments& numbers) {
  const ScalarType type = common_type(context, numbers);
  if (is_inexact(type.dtype))
    context.fail(concat("this ufunc is not defined for ", comma_separated(numbers, describe)),
                 "Cast the arguments to one integer type.");
  return type;
}

template <Opcode opcode> Value bitwise(const Context& context, const Arguments& numbers) {
  ScalarType type = bitwise_type(context, numbers);
  if (type == bool_type && (opcode == Opcode::Shl || opcode == Opcode::Shr)) type = {DType::Int8};
  for (const Value& number : numbers)
    if (opcode == Opcode::Shl || opcode == Opcode::Shr)
      refuse_overflow(context, *number.as<Scalar>(), type);
  ir::Value* first = context.as(*numbers[0].as<Scalar>(), type.dtype);
  return Scalar{context.b.binary(opcode, first, context.as(*numbers[1].as<Scalar>(), type.dtype)),
                type};
}

Value invert(const Context& context, const Arguments& numbers) {
  const ScalarType type = bitwise_type(context, numbers);
  return Scalar{context.b.bit_not(numbers[0].as<Scalar>()->value), type};
}

} // namespace

ScalarType common_type(const Context& context, const Arguments& numbers) {
  ScalarType type;
  for (const Value& number : numbers)
    type = context.rules.unify(type, context.number(number, "the argument of a ufunc").type);
  return type;
}

void add_ufunc(BuiltinTable& table, const std::string& name, size_t inputs, std::string doc,
               const Builtin::Expand& on_numbers) {
  const auto expand = [=](const Context& context, const Arguments& arguments) {
    const Arguments given(arguments.begin(), arguments.begin() + static_cast<ptrdiff_t>(inputs));
    if (arguments.size() > inputs) {
      store_broadcast(context, context.array(arguments.back(), "the output of np." + name), given,
                      on_numbers);
      return arguments.back();
    }
    if (std::ranges::any_of(given, [](const Value& input) { return input.as<Array>(); }))
      context.fail(
          concat("np.", name, " of an array needs an output, as a kernel cannot allocate"),
          concat("Pass it last, as in np.", name, inputs == 1 ? "(x" : "(x, y", ", out)."));
    return on_numbers(context, given);
  };
  std::vector<std::string> parameters{"x1", "x2", "out"};
  if (inputs == 1) parameters = {"x", "out"};
  table.push_back({"numpy", name, parameters, std::move(doc), expand, Builtin::Form::Optional});
}

void add_ufuncs(BuiltinTable& table) {
  using enum MathFunction;
  for (const MathFunction function :
       {Sin,   Cos, Tan,  Asin,  Acos,  Atan, Atan2, Hypot, Sinh, Cosh, Tanh, Asinh,   Acosh,
        Atanh, Log, Log2, Log10, Log1p, Exp,  Exp2,  Expm1, Sqrt, Cbrt, Fabs, Copysign})
    add_function(table, function);
  for (const char* name : {"deg2rad", "radians"})
    add_ufunc(table, name, 1, "`math.radians`.", angle<to_radians>);
  for (const char* name : {"rad2deg", "degrees"})
    add_ufunc(table, name, 1, "`math.degrees`.", angle<to_degrees>);

  add_comparison(table, "equal", Comparison::Equal);
  add_comparison(table, "not_equal", Comparison::NotEqual);
  add_comparison(table, "less", Comparison::Less);
  add_comparison(table, "less_equal", Comparison::LessEqual);
  add_comparison(table, "greater", Comparison::Greater);
  add_comparison(table, "greater_equal", Comparison::GreaterEqual);
  add_ufunc(table, "logical_and", 2, "Whether both are nonzero.", logical<Opcode::And>);
  add_ufunc(table, "logical_or", 2, "Whether either is nonzero.", logical<Opcode::Or>);
  add_ufunc(table, "logical_xor", 2, "Whether just one is nonzero.", logical<Opcode::Xor>);
  add_ufunc(table, "logical_not", 1, "Whether `x` is zero.", logical_negation);
  add_ufunc(table, "maximum", 2, "The greater; NaN if either is.", extremum<Opcode::Max, true>);
  add_ufunc(table, "minimum", 2, "The lesser; NaN if either is.", extremum<Opcode::Min, true>);
  add_ufunc(table, "fmax", 2, "The greater, ignoring one NaN.", extremum<Opcode::Max, false>);
  add_ufunc(table, "fmin", 2, "The lesser, ignoring one NaN.", extremum<Opcode::Min, false>);

  add_ufunc(table, "bitwise_and", 2, "`x1 & x2`, in their common type.", bitwise<Opcode::And>);
  add_ufunc(table, "bitwise_or", 2, "`x1 | x2`, in their common type.", bitwise<Opcode::Or>);
  add_ufunc(table, "bitwise_xor", 2, "`x1 ^ x2`, in their common type.", bitwise<Opcode::Xor>);
  add_ufunc(table, "left_shift", 2, "`x1 << x2`, in their common type.", bitwise<Opcode::Shl>);
  add_ufunc(table, "right_shift", 2, "`x1 >> x2`, in their common type.", bitwise<Opcode::Shr>);
  for (const char* name : {"invert", "bitwise_not"})
    add_ufunc(table, name, 1, "`~x`, in the same type.", invert);
}

} // namespace ws::builtins
