#pragma once

#include "ir/builder.h"

namespace ws::derive {

/// The int32 number of threads in this one's warp. The block's last may be short.
ir::Value* lanes_in_warp(ir::Builder& b, int64_t block_threads);

/// The sum of `gradient` over the lanes that a shuffle gave this lane's value to. The whole warp
/// must come here. `is_common` says that the lane operand is the same in all lanes.
ir::Value* transpose_shuffle(ir::Builder& b, ir::ShuffleMode mode, ir::Value* operand,
                             bool is_common, ir::Value* gradient, int64_t block_threads);

} // namespace ws::derive
