#pragma once

#include "builtins/value.h"

namespace ws::python {

/// Why an `ast` node of the class `kind` is refused, and what to write instead.
builtins::Unusable unsupported_syntax(const std::string& kind);

} // namespace ws::python
