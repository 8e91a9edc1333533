#pragma once

#include "builtins/context.h"

namespace ws::builtins {

Value array_attribute(const Context& context, const Array& array, const std::string& name);
/// `.real`, `.imag` or the method `.conjugate`.
std::optional<Value> number_attribute(const Context& context, const Scalar& number,
                                      const std::string& name);

} // namespace ws::builtins
