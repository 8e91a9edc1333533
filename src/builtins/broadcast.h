#pragma once

#include "builtins/builtin.h"

namespace ws::builtins {

/// Fills `out` with `element` of the inputs' elements. The inputs are numbers,
/// or arrays that broadcast to the shape of `out` as in NumPy.
void store_broadcast(const Context& context, const Array& out, const Arguments& inputs,
                     const Builtin::Expand& element);

} // namespace ws::builtins
