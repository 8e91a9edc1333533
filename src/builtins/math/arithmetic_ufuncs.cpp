// NumPy's ufuncs for the operators, for rounding, and for the parts and kinds of a number. Unlike
// Numba's operators, they stay in their arguments' common type.

#include "builtins/arithmetic.h"
#include "builtins/math/real_functions.h"
#include "builtins/math/ufuncs.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using ir::MathFunction;
using ir::Term;

const Scalar& only_number(const Context& context, const Arguments& numbers) {
  return context.number(numbers[0], "the argument of a ufunc");
}

Scalar apply_in(const Context& context, ScalarType type, BinaryOperator op, const Value& x,
                const Value& y) {
  const auto operand = [&](const Value& given) {
    refuse_overflow(context, *given.as<Scalar>(), type);
    return context.cast(*given.as<Scalar>(), type);
  };
  const Scalar first = operand(x);
  return context.cast(*binary(context, op, first, operand(y)).as<Scalar>(), type);
}

void add_operator(BuiltinTable& table, const std::string& name, BinaryOperator op) {
  add_ufunc(table, name, 2, concat("`x1 ", symbol_of(op), " x2`."),
            [op](const Context& context, const Arguments& numbers) {
              const ScalarType type = common_type(context, numbers);
              return apply_in(context,
                              op == BinaryOperator::Divide ? context.rules.inexact(type) : type, op,
                              numbers[0], numbers[1]);
            });
}

template <UnaryOperator op> Value signed_copy(const Context& context, const Arguments& numbers) {
  const Scalar& x = only_number(context, numbers);
  return context.cast(*unary(context, op, x).as<Scalar>(), x.type);
}

Value magnitude(const Context& context, const Arguments& numbers) {
  return absolute(context, only_number(context, numbers));
}

Value square(const Context& context, const Arguments& numbers) {
  return apply_in(context, common_type(context, numbers), BinaryOperator::Multiply, numbers[0],
                  numbers[0]);
}

Value conjugate(const Context& context, const Arguments& numbers) {
  Scalar z = only_number(context, numbers);
  if (z.imag) z.imag = context.b.negate(z.imag);
  return z;
}

Value sign(const Context& context, const Arguments& numbers) {
  if (const Scalar& given = only_number(context, numbers); given.imag) {
    const Complex z = context.as_complex(given, given.type.dtype);
    const Term size = where(is_zero(z), 1, hypot(z.real, z.imag));
    return context.result(Complex{z.real / size, z.imag / size}, given.type, false);
  }
  const ScalarType type = common_real_type(context, numbers);
  if (type.dtype == DType::Bool) return numbers[0];
  const Term x = context.term(*numbers[0].as<Scalar>(), type.dtype);
  const Term unless_positive = is_unsigned(type.dtype) ? x : where(x < 0, -1, where(x == 0, 0, x));
  return Scalar{where(x > 0, 1, unless_positive).value(), type};
}

Value truncated_remainder(const Context& context, const Arguments& numbers) {
  const ScalarType type = common_real_type(context, numbers);
  if (is_float(type.dtype)) return call_real(context, MathFunction::Fmod, type, numbers);
  const DType dtype = type.dtype == DType::Bool ? DType::Int8 : type.dtype;
  const Term x = context.term(*numbers[0].as<Scalar>(), dtype);
  const Term y = context.term(*numbers[1].as<Scalar>(), dtype);
  const Term floored = apply(ir::Opcode::FloorMod, x, y);
  return context.result(where(floored != 0 && (x < 0) != (y < 0), floored - y, floored).value(),
                        type, false);
}

/// An integer is already whole.
template <MathFunction function> Value whole(const Context& context, const Arguments& numbers) {
  const ScalarType type = common_real_type(context, numbers);
  return is_float(type.dtype) ? call_real(context, function, type, numbers) : numbers[0];
}

Value nearest_whole(const Context& context, const Arguments& numbers) {
  const Scalar& given = only_number(context, numbers);
  if (!given.imag) return whole<MathFunction::Rint>(context, numbers);
  const auto [real, imag] = context.as_complex(given, given.type.dtype);
  return context.result(Complex{call(MathFunction::Rint, real), call(MathFunction::Rint, imag)},
                        given.type, false);
}

/// A complex number passes if either part does; or with `needs_both`, if both do.
Builtin::Expand test_of_parts(Term (*test)(Term), bool needs_both) {
  return [=](const Context& context, const Arguments& numbers) -> Value {
    const Scalar& z = only_number(context, numbers);
    if (!z.imag) return float_test(test)(context, numbers);
    const Complex parts = context.as_complex(z, z.type.dtype);
    const Term real = test(parts.real);
    return Scalar{(needs_both ? real && test(parts.imag) : real || test(parts.imag)).value(),
                  {DType::Bool}};
  };
}

Term has_sign_bit(Term x) { return call(MathFunction::Copysign, x.constant(1), x) < 0; }

} // namespace

void add_arithmetic_ufuncs(BuiltinTable& table) {
  using enum BinaryOperator;
  add_operator(table, "add", Add);
  add_operator(table, "subtract", Subtract);
  add_operator(table, "multiply", Multiply);
  add_operator(table, "divide", Divide);
  add_operator(table, "floor_divide", FloorDivide);
  add_operator(table, "remainder", Modulo);
  add_operator(table, "power", Power);
  add_ufunc(table, "fmod", 2, "The remainder that has the sign of `x1`.", truncated_remainder);
  add_ufunc(table, "negative", 1, "`-x`.", signed_copy<UnaryOperator::Negate>);
  add_ufunc(table, "positive", 1, "`+x`.", signed_copy<UnaryOperator::Plus>);
  add_ufunc(table, "absolute", 1, "`abs(x)`.", magnitude);
  add_ufunc(table, "square", 1, "`x * x`.", square);
  add_ufunc(table, "conjugate", 1, "`x.conjugate()`.", conjugate);
  add_ufunc(table, "sign", 1, "-1, 0, 1 or NaN; of a complex number, `x / abs(x)`.", sign);
  add_ufunc(table, "floor", 1, "Rounds down, in the same type.", whole<MathFunction::Floor>);
  add_ufunc(table, "ceil", 1, "Rounds up, in the same type.", whole<MathFunction::Ceil>);
  add_ufunc(table, "trunc", 1, "Rounds towards zero, in the same type.",
            whole<MathFunction::Trunc>);
  add_ufunc(table, "rint", 1, "Rounds ties to even, in the same type.", nearest_whole);
  add_ufunc(table, "ldexp", 2, "`math.ldexp`.", ldexp);
  add_ufunc(table, "nextafter", 2, "`math.nextafter`.", nextafter);
  add_ufunc(table, "isnan", 1, "Whether a part is NaN.", test_of_parts(ir::is_nan, false));
  add_ufunc(table, "isinf", 1, "Whether a part is infinite.",
            test_of_parts(ir::is_infinite, false));
  add_ufunc(table, "isfinite", 1, "Whether all parts are finite.",
            test_of_parts(ir::is_finite, true));
  add_ufunc(table, "signbit", 1, "Whether the sign is minus, as that of -0.0 is.",
            float_test(has_sign_bit));
}

} // namespace ws::builtins
