#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// Python's comparison operators. Integers compare exactly, whatever their types.
Scalar compare(const Context& context, Comparison op, const Value& left, const Value& right);

/// One of the six of value, as a ufunc: complex numbers are ordered, and float16 has no quirk.
Scalar compare_as_numpy(const Context& context, Comparison op, const Scalar& x, const Scalar& y);

/// `bool(value)` and `not value`.
Scalar truth(const Context& context, const Value& value);
Scalar logical_not(const Context& context, const Value& value);

} // namespace ws::builtins
