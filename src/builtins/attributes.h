#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// `owner.name`, for anything but a Python object. Empty if there is no such attribute.
std::optional<Value> find_attribute(const Context& context, const Value& owner,
                                    const std::string& name);

/// The extent of the first axis.
Scalar array_length(const Context& context, const Array& array);
ir::Value* element_count(ir::Builder& b, const Array& array);

} // namespace ws::builtins
