#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// The bound method of that name, if arrays have one.
std::optional<Value> array_method(const Array& array, const std::string& name);

/// `array.sum()`, or "prod", "min", "max", "any" or "all".
Scalar reduce_array(const Context& context, const Array& array, std::string_view name);

} // namespace ws::builtins
