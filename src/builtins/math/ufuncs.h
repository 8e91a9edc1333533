#pragma once

#include "builtins/builtin.h"

namespace ws::builtins {

/// The type that a ufunc's arguments, which must be numbers, unify to.
ScalarType common_type(const Context& context, const Arguments& numbers);

/// `on_numbers` gets one number for each input.
void add_ufunc(BuiltinTable& table, const std::string& name, size_t inputs, std::string doc,
               const Builtin::Expand& on_numbers);

} // namespace ws::builtins
