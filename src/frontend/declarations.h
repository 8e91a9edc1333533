// Functions that were decorated with signatures.
#pragma once

#include "frontend/frontend.h"
#include "frontend/patterns.h"

namespace ws::frontend {

/// Converts the arguments to the declaration that they fit best, and returns that; or returns null
/// if the function has none. A launch is strict: it turns no float into an integer.
const Declaration* apply_declaration(const Context& context, const SourceFunction& function,
                                     std::vector<Value>& arguments, bool is_launch);

/// A returned value, as the type that was declared.
Value declared_result(const Context& context, const Value& value, const ArgumentType& type);

} // namespace ws::frontend
