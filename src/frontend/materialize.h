#pragma once

#include "frontend/captured.h"
#include "frontend/patterns.h"

namespace ws::frontend {

/// What a Python object is inside a kernel.
Value materialize(const Context& context, const Captured& captured);

/// Throws the CompileError of a value that is Unusable, and returns any other.
Value usable(const Context& context, Value value);

} // namespace ws::frontend
