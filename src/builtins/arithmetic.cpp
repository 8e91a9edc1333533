#include "builtins/arithmetic.h"

#include "builtins/math/real_functions.h"
#include "builtins/times.h"
#include "builtins/vectors.h"
#include "support/text.h"

#include <cmath>

namespace ws::builtins {
namespace {

using ir::MathFunction;

/// Longer chains of multiplications would be less accurate than `pow`.
constexpr Int128 max_unrolled_float_power = 32;

struct QuotientAndRemainder {
  ir::Value* quotient;
  ir::Value* remainder;
};

/// Python's divmod. The quotient comes from the exact remainder, so that the two always agree.
QuotientAndRemainder float_divmod(ir::Builder& b, ir::Value* x, ir::Value* y) {
  if (const DType dtype = x->type.dtype; is_half(dtype)) {
    ir::Value* wide_x = b.convert(x, DType::Float32);
    const auto [quotient, remainder] = float_divmod(b, wide_x, b.convert(y, DType::Float32));
    return {b.convert(quotient, dtype), b.convert(remainder, dtype)};
  }
  ir::Value* zero = b.constant(x->type, 0);
  ir::Value* truncated = b.math(MathFunction::Fmod, {x, y});
  ir::Value* is_inexact = b.ne(truncated, 0);
  ir::Value* has_wrong_sign = b.bit_and(is_inexact, b.ne(b.lt(truncated, 0), b.lt(y, 0)));
  ir::Value* remainder =
      b.select(is_inexact, b.select(has_wrong_sign, b.add(truncated, y), truncated),
               b.math(MathFunction::Copysign, {zero, y}));

  ir::Value* nearly_whole = b.div(b.sub(x, truncated), y);
  nearly_whole = b.select(has_wrong_sign, b.sub(nearly_whole, 1), nearly_whole);
  ir::Value* whole = b.math(MathFunction::Floor, {nearly_whole});
  whole = b.select(b.lt(b.real(x->type, 0.5), b.sub(nearly_whole, whole)), b.add(whole, 1), whole);
  ir::Value* ratio = b.div(x, y);
  whole = b.select(b.eq(nearly_whole, 0), b.math(MathFunction::Copysign, {zero, ratio}), whole);
  return {b.select(b.eq(y, 0), ratio, whole), remainder};
}

ir::Value* unrolled_power(ir::Builder& b, ir::Value* base, Int128 exponent) {
  if (exponent <= 1) return exponent == 1 ? base : b.constant(base->type, 1);
  ir::Value* half = unrolled_power(b, base, exponent / 2);
  ir::Value* square = b.mul(half, half);
  return exponent % 2 == 1 ? b.mul(square, base) : square;
}

ir::Value* is_odd(ir::Builder& b, ir::Value* number) { return b.ne(b.bit_and(number, 1), 0); }

ir::Value* integer_power(ir::Builder& b, ir::Value* base, ir::Value* exponent) {
  if (exponent->is_constant() && exponent->integer() >= 0)
    return unrolled_power(b, base, exponent->integer());

  ir::Value* power = power_by_squaring(b, base, exponent);

  // A negative power truncates to 0, unless the base is 1 or -1.
  ir::Value* is_unit = b.eq(base, 1);
  if (is_signed(base->type.dtype)) is_unit = b.bit_or(is_unit, b.eq(base, -1));
  ir::Value* reciprocal = b.select(is_unit, b.select(is_odd(b, exponent), base, 1), 0);
  return b.select(b.lt(exponent, 0), reciprocal, power);
}

ir::Value* float_power(ir::Builder& b, ir::Value* base, ir::Value* exponent) {
  const DType dtype = base->type.dtype;
  if (base->is_constant() && exponent->is_constant())
    return b.real(dtype, std::pow(base->real, b.convert(exponent, DType::Float64)->real));
  if (exponent->type.is_float())
    return b.math(MathFunction::Pow, {base, b.convert(exponent, dtype)});

  // Neither the exponent nor the partial products may be rounded to 16 bits.
  if (is_half(dtype))
    return b.convert(float_power(b, b.convert(base, DType::Float32), exponent), dtype);

  const ir::Range range = exponent->range;
  if (exponent->is_constant() &&
      range.within(-max_unrolled_float_power, max_unrolled_float_power)) {
    ir::Value* power = unrolled_power(b, base, range.low < 0 ? -range.low : range.low);
    return range.low < 0 ? b.div(1, power) : power;
  }
  // The sign is applied apart, since a large exponent loses its parity as a float.
  ir::Value* magnitude =
      b.math(MathFunction::Pow, {b.math(MathFunction::Fabs, {base}), b.convert(exponent, dtype)});
  return b.select(is_odd(b, exponent), b.math(MathFunction::Copysign, {magnitude, base}),
                  magnitude);
}

ir::Value* power(const Context& context, ir::Value* base, const Scalar& exponent) {
  if (base->type.is_float()) return float_power(context.b, base, exponent.value);
  if (exponent.is_constant && exponent.value->integer() < 0 &&
      !context.rules.allows_negative_powers())
    context.fail("an integer cannot be raised to a negative power",
                 "Make the base a float, as in float(x) ** -1.");
  return integer_power(context.b, base,
                       exponent.value->type.is_bool() ? context.as(exponent, DType::Int32)
                                                      : exponent.value);
}

ir::Value* apply(ir::Builder& b, BinaryOperator op, ir::Value* x, ir::Value* y) {
  const bool is_real = x->type.is_float();
  switch (op) {
  case BinaryOperator::Add: return x->type.is_bool() ? b.bit_or(x, y) : b.add(x, y);
  case BinaryOperator::Subtract: return b.sub(x, y);
  case BinaryOperator::Multiply: return x->type.is_bool() ? b.bit_and(x, y) : b.mul(x, y);
  case BinaryOperator::Divide: return b.div(x, y);
  case BinaryOperator::FloorDivide:
    return is_real ? float_divmod(b, x, y).quotient : b.floor_div(x, y);
  case BinaryOperator::Modulo: return is_real ? float_divmod(b, x, y).remainder : b.floor_mod(x, y);
  case BinaryOperator::ShiftLeft: return b.shl(x, y);
  case BinaryOperator::ShiftRight: return b.shr(x, y);
  case BinaryOperator::And: return b.bit_and(x, y);
  case BinaryOperator::Or: return b.bit_or(x, y);
  default: return b.bit_xor(x, y);
  }
}

/// For these, wrapping an operand first gives the same bits as wrapping the exact result.
bool is_modular(BinaryOperator op) {
  return is_bitwise(op) || op == BinaryOperator::Add || op == BinaryOperator::Subtract ||
         op == BinaryOperator::Multiply;
}

Complex complex_binary(const Context& context, BinaryOperator op, const Scalar& left,
                       const Scalar& right, DType dtype) {
  const Complex a = context.as_complex(left, dtype);
  if (op == BinaryOperator::Power && is_integer(right.type.dtype))
    return builtins::integer_power(a, {context.b, right.value});
  const Complex b = context.as_complex(right, dtype);
  switch (op) {
  case BinaryOperator::Add: return a + b;
  case BinaryOperator::Subtract: return a - b;
  case BinaryOperator::Multiply: return a * b;
  case BinaryOperator::Divide: return a / b;
  default: return builtins::power(a, b);
  }
}

Scalar scalar_binary(const Context& context, BinaryOperator op, const Scalar& left,
                     const Scalar& right) {
  const std::optional<ScalarType> type = context.rules.binary(op, left.type, right.type);
  if (!type)
    context.fail(concat("the operator ", symbol_of(op), " is not defined for ",
                        to_string(left.type), " and ", to_string(right.type)),
                 left.imag || right.imag
                     ? "Apply it to .real and .imag."
                     : "Cast both operands to one integer type, such as np.int64().");
  if (!is_modular(op)) refuse_overflow(context, left, *type);
  if (!is_modular(op) && op != BinaryOperator::Power) refuse_overflow(context, right, *type);

  const bool from_constants = left.is_constant && right.is_constant;
  const DType dtype = Context::working_dtype(*type, from_constants);
  if (is_complex(dtype))
    return context.result(complex_binary(context, op, left, right, dtype), *type, from_constants);
  if (context.fastmath && dtype == DType::Float32 && !from_constants) {
    if (op == BinaryOperator::Divide)
      return call_real(context, MathFunction::FastDivide, *type, {left, right});
    if (op == BinaryOperator::Power && is_float(right.type.dtype))
      return call_real(context, MathFunction::Pow, *type, {left, right});
  }
  ir::Value* x = context.as(left, dtype);
  ir::Value* result = op == BinaryOperator::Power
                          ? power(context, x, right)
                          : apply(context.b, op, x, context.as(right, dtype));
  return context.result(result, *type, from_constants);
}

/// The result of an operand's own method, such as `__add__` or `__radd__`.
std::optional<Value> own_operator(const Context& context, BinaryOperator op, const Value& left,
                                  const Value& right) {
  const std::string_view name = method_name_of(op);
  if (std::optional<Value> result = context.call_method(concat("__", name, "__"), {left, right}))
    return result;
  return context.call_method(concat("__r", name, "__"), {right, left});
}

Value add_tuples(const Context& context, const Tuple& left, const Tuple& right) {
  Tuple joined{left.elements};
  joined.elements.insert(joined.elements.end(), right.elements.begin(), right.elements.end());
  return context.within_limits(std::move(joined));
}

} // namespace

std::string_view method_name_of(BinaryOperator op) {
  constexpr std::array names{"add", "sub",    "mul",    "truediv", "floordiv", "mod",
                             "pow", "lshift", "rshift", "and",     "or",       "xor"};
  return names.at(static_cast<size_t>(op));
}

ir::Value* power_by_squaring(ir::Builder& b, ir::Value* base, ir::Value* exponent) {
  const auto square_and_multiply = [&](ir::Op& loop, const ir::Values& state) {
    ir::Value* product = state[0];
    ir::Value* factor = state[1];
    ir::Value* rest = state[2];
    b.exit_if(b.le(rest, 0), loop, {product});
    return ir::Values{b.select(is_odd(b, rest), b.mul(product, factor), product),
                      b.mul(factor, factor), b.shr(rest, 1)};
  };
  return b.loop({b.constant(base->type, 1), base, exponent}, square_and_multiply)[0];
}

bool overflows(const Scalar& scalar, ScalarType type) {
  return scalar.is_constant && scalar.type.is_weak() && is_integer(scalar.type.dtype) &&
         is_integer(type.dtype) && !holds(type.dtype, scalar.value->integer());
}

void refuse_overflow(const Context& context, const Scalar& operand, ScalarType type) {
  if (!overflows(operand, type)) return;
  context.fail(concat("the integer ", to_string(operand.value->integer()), " does not fit ",
                      to_string(type), ", the type of this operation"),
               "Widen the other operand with a cast such as np.int64().");
}

Scalar absolute(const Context& context, const Scalar& x) {
  ir::Builder& b = context.b;
  if (x.imag) {
    const Complex z = context.as_complex(x, x.type.dtype);
    return {hypot(z.real, z.imag).value(), component_of(x.type)};
  }
  if (is_float(x.type.dtype))
    return context.result(b.math(MathFunction::Fabs, {x.value}), x.type, x.is_constant);
  if (!is_signed(x.type.dtype)) return x;
  return context.result(b.max(x.value, b.negate(x.value)), x.type, x.is_constant);
}

Scalar extremum_of_two(const Context& context, ir::Opcode opcode, const Scalar& first,
                       const Scalar& second, bool propagates_nan) {
  using ir::Opcode;
  ScalarType type = context.rules.unify(first.type, second.type);
  if (overflows(first, type) || overflows(second, type)) type = context.rules.python_int();
  const bool from_constants = first.is_constant && second.is_constant;
  const DType dtype = Context::working_dtype(type, from_constants);
  if (dtype == DType::Bool) opcode = opcode == Opcode::Min ? Opcode::And : Opcode::Or;

  ir::Builder& b = context.b;
  ir::Value* x = context.as(first, dtype);
  ir::Value* y = context.as(second, dtype);
  ir::Value* chosen = b.binary(opcode, x, y);
  if (is_float(dtype) && propagates_nan)
    for (ir::Value* operand : {x, y}) chosen = b.select(b.ne(operand, operand), operand, chosen);
  return context.result(chosen, type, from_constants);
}

Value unary(const Context& context, UnaryOperator op, const Value& operand) {
  const char* method = std::array{"__neg__", "__pos__", "__invert__"}.at(static_cast<size_t>(op));
  if (const std::optional<Value> own =
          operand.as<Tuple>() ? context.call_method(method, {operand}) : std::nullopt)
    return *own;
  if (const Tuple* vector = as_vector(operand))
    return map_vector(context, *vector, [&](const Value& x) { return unary(context, op, x); });
  if (op == UnaryOperator::Negate && is_time(operand))
    return negate_duration(context, operand, false);
  const Scalar& scalar = context.number(operand, concat("the operand of ", symbol_of(op)));
  const std::optional<ScalarType> type = context.rules.unary(op, scalar.type);
  if (!type)
    context.fail(concat("unary ", symbol_of(op), " is not defined for ", to_string(scalar.type)),
                 "Convert the operand with int(), or use `not` for a truth value.");
  if (scalar.imag && op == UnaryOperator::Negate)
    return Scalar{context.b.negate(scalar.value), *type, scalar.is_constant,
                  context.b.negate(scalar.imag)};
  if (scalar.imag) return scalar;
  ir::Value* value =
      is_integer(scalar.type.dtype) ? scalar.value : context.cast(scalar, *type).value;
  if (op == UnaryOperator::Negate) value = context.b.negate(value);
  if (op == UnaryOperator::Invert) value = context.b.bit_not(value);
  if (is_integer(type->dtype)) value = context.b.convert(value, type->dtype);
  return context.result(value, *type, scalar.is_constant);
}

Value binary(const Context& context, BinaryOperator op, const Value& left, const Value& right) {
  if (left.as<Tuple>() || right.as<Tuple>())
    if (const std::optional<Value> own = own_operator(context, op, left, right)) return *own;
  if (const std::optional<Value> result = elementwise(context, op, left, right)) return *result;
  if (op != BinaryOperator::Add && as_vector(left) && as_vector(right))
    context.fail(concat("the operator ", symbol_of(op), " is elementwise, and ",
                        left.as<Tuple>()->named->name, " and ", right.as<Tuple>()->named->name,
                        " differ in shape"),
                 "For the product of a matrix and a vector, write @.");
  if (op == BinaryOperator::Add && left.as<Tuple>() && right.as<Tuple>())
    return add_tuples(context, *left.as<Tuple>(), *right.as<Tuple>());
  if (is_time(left) || is_time(right)) return time_arithmetic(context, op, left, right);
  const std::string role = concat("an operand of ", symbol_of(op));
  const Scalar& first = context.number(left, role);
  return scalar_binary(context, op, first, context.number(right, role));
}

} // namespace ws::builtins
