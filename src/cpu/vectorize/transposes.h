// Moves between the short rows that lanes have in memory, and the columns that a gang works on.
#pragma once

#include "cpu/vectorize/gang.h"

namespace ws::cpu {

/// How many neighbouring elements of each row move at once. They fill 16 bytes, within which
/// shuffles are cheapest.
inline int elements_per_piece(ir::Type element) { return static_cast<int>(16 / element.bytes()); }

inline bool can_transpose(const Gang& gang, ir::Type element) {
  return !element.is_bool() && !element.is_pointer && gang.lanes >= elements_per_piece(element);
}

/// Reads a piece of each of a register's worth of rows, and gives a register for each column.
ir::Values load_columns(const Gang& gang, ir::Type element, ir::Value* first_row, ir::Value* step);
void store_columns(const Gang& gang, const ir::Values& columns, ir::Value* first_row,
                   ir::Value* step);

} // namespace ws::cpu
