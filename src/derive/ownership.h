#pragma once

#include "derive/memory_order.h"

namespace ws::derive {

/// Whether no two blocks touch one element of an argument. The kernel's block has its fixed shape,
/// and `grid_axes` says along which axes there may be more than one block.
bool is_split_among_blocks(const MemoryOrder& order, int root, int64_t element_bytes,
                           const std::array<bool, 3>& grid_axes);

} // namespace ws::derive
