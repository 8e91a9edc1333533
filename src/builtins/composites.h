// Making values of composite types.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// The time, or the member of an enum, that `number` stands for.
Value wrap_number(const Composite& type, Scalar number);

/// The type of a time or of a plain enum's member; otherwise null.
const Composite* composite_of(const Value& value);

/// Calls a vector type, or the class of a time. `arguments` are positional.
Value construct(const Context& context, const Composite& type, const Arguments& arguments);

} // namespace ws::builtins
