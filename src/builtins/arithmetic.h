#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// Python's arithmetic and bitwise operators.
Scalar unary(const Context& context, UnaryOperator op, const Value& operand);
Value binary(const Context& context, BinaryOperator op, const Value& left, const Value& right);

/// `base ** exponent` in a loop, for an integer exponent; 1 if that is negative.
ir::Value* power_by_squaring(ir::Builder& b, ir::Value* base, ir::Value* exponent);

/// Whether `scalar` is a Python int constant that `type` cannot hold.
bool overflows(const Scalar& scalar, ScalarType type);

} // namespace ws::builtins
