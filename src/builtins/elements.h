// Moving one element of any type between an array and a thread.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// These take an integer for each axis.
Value load_element(const Context& context, const Array& array, const Value& index);
void store_element(const Context& context, const Array& array, const Value& index,
                   const Value& item);

ir::Access read_access(const Context& context, const Array& array, const Value& index);
/// The access that writes `item`, cast to the array's dtype, which is a real number's, at `index`.
ir::Access write_access(const Context& context, const Array& array, const Value& index,
                        const Value& item);

void require_writable(const Context& context, const Array& array);

/// The field of a record array that `key` names or, for a single record, counts; or null.
const Field* selected_field(const Context& context, const Array& array, const Value& key);
/// That field of every element, with the field's own axes last.
Array field_view(const Context& context, const Array& array, const Field& field);

} // namespace ws::builtins
