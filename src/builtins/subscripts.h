// Indexing arrays and tuples.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

Value load_item(const Context& context, const Value& container, const Value& index);
void store_item(const Context& context, const Value& container, const Value& index,
                const Value& item);

/// The access that writes `item`, cast to the array's dtype, which is not complex, at `index`.
ir::Access write_access(const Context& context, const Array& array, const Value& index,
                        const Value& item);

/// `index` as an int64 from 0, checked against `length` on targets that check.
ir::Value* checked_position(const Context& context, const Value& index, ir::Value* length,
                            ir::FaultKind fault);

} // namespace ws::builtins
