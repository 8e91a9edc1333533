// What the families of math functions share: finding a type, and calling a function in it.
#pragma once

#include "builtins/builtin.h"

namespace ws::builtins {

/// The type that all the arguments, which must be real numbers, unify to.
ScalarType common_real_type(const Context& context, const Arguments& arguments);

/// `function` of real numbers, computed in the float `type`.
Scalar call_real(const Context& context, ir::MathFunction function, ScalarType type,
                 const Arguments& arguments);
/// `a * b + c` in the float `type`, rounded once.
Scalar fused_multiply_add(const Context& context, ScalarType type, const Arguments& arguments);

/// A real number as a float, for a test or an exact function.
Scalar as_float(const Context& context, const Value& number);
/// The Builtin that applies `test` to its one real argument.
Builtin::Expand float_test(ir::Term (*test)(ir::Term));

/// A real number of degrees in radians, or the reverse, in the float `type`.
Value to_radians(const Context& context, const Value& degrees, ScalarType type);
Value to_degrees(const Context& context, const Value& radians, ScalarType type);

/// C's functions of these names, which `math` and `libdevice` both have.
Value ldexp(const Context& context, const Arguments& arguments);
Value nextafter(const Context& context, const Arguments& arguments);
Value pow(const Context& context, const Arguments& arguments);

/// "x", or "x" and "y".
std::vector<std::string> parameters_of(ir::MathFunction function);

} // namespace ws::builtins
