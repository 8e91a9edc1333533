#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// How one thread of a block waits for the other blocks, through a last parameter that this adds.
enum class GridWait : uint8_t {
  OnHost,    ///< It is the operand of a HostCall.
  OnCounter, ///< It points at a uint32 that starts as 0.
};

ir::FunctionPtr expand_grid_syncs(const ir::Function& kernel, GridWait wait);

} // namespace ws::passes
