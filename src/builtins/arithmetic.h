#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// Python's arithmetic and bitwise operators.
Value unary(const Context& context, UnaryOperator op, const Value& operand);
Value binary(const Context& context, BinaryOperator op, const Value& left, const Value& right);

/// Such as the "add" of `__add__`.
std::string_view method_name_of(BinaryOperator op);

/// Python's `abs`.
Scalar absolute(const Context& context, const Scalar& x);
/// The lesser or greater, for Opcode::Min or Max, of two real numbers.
Scalar extremum_of_two(const Context& context, ir::Opcode opcode, const Scalar& first,
                       const Scalar& second, bool propagates_nan);

/// `base ** exponent` in a loop, for an integer exponent; 1 if that is negative.
ir::Value* power_by_squaring(ir::Builder& b, ir::Value* base, ir::Value* exponent);

/// Whether `scalar` is a Python int constant that `type` cannot hold.
bool overflows(const Scalar& scalar, ScalarType type);
/// Fails if it does.
void refuse_overflow(const Context& context, const Scalar& operand, ScalarType type);

} // namespace ws::builtins
