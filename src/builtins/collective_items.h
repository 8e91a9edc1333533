// What a collective combines: a number, or a tuple of items.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// The parts of `value`, converted to the types of `like`.
ir::Values item_parts(const Context& context, const Value& like, const Value& value,
                      std::string_view role);
Value item_from_parts(const Value& like, const ir::Values& parts);
/// The item of zeros that has this type.
Value zero_item(const Context& context, ElementType type);

/// Unlike Numba's `+`, it stays in the operands' type. Tuples add by their own `__add__`, or else
/// element by element.
Value add_items(const Context& context, const Arguments& operands);
/// The second operand if `first op second` holds, and otherwise the first.
Value second_item_if(const Context& context, Comparison op, const Arguments& operands);

} // namespace ws::builtins
