#pragma once

#include "frontend/captured.h"
#include "frontend/patterns.h"

namespace ws::frontend {

/// What a Python object is inside a kernel.
Value materialize(const Context& context, const Captured& captured);

/// Throws the CompileError of a value that is Unusable, and returns any other.
Value usable(const Context& context, Value value);

/// The array whose address, extents and strides `next_word` gives in turn.
builtins::Array array_argument(const Context& context, const ArgumentType& argument,
                               const std::function<ir::Value*(ir::Type)>& next_word);

} // namespace ws::frontend
