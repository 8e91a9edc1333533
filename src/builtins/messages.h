#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// Stops the thread with an exception of the binding's class `exception`, whose text is the
/// arguments as `print` would show them. This ends the builder's region.
void emit_raise(const Context& context, int64_t exception, const std::string& name,
                const Arguments& arguments);

} // namespace ws::builtins
