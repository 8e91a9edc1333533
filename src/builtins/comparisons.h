#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// Python's comparison operators. Integers compare exactly, whatever their types.
Scalar compare(const Context& context, Comparison op, const Value& left, const Value& right);

/// `bool(value)` and `not value`.
Scalar truth(const Context& context, const Value& value);
Scalar logical_not(const Context& context, const Value& value);

} // namespace ws::builtins
