// Indexing arrays and tuples.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

Value load_item(const Context& context, const Value& container, const Value& index);
void store_item(const Context& context, const Value& container, const Value& index,
                const Value& item);

/// As int64. A uint64 stays, so that a huge one is out of bounds instead of counting from the end.
ir::Value* wide_index(const Context& context, const Value& index);

/// `index` as an int64 from 0, checked against `length` on targets that check.
ir::Value* checked_position(const Context& context, const Value& index, ir::Value* length,
                            FaultKind fault);

} // namespace ws::builtins
