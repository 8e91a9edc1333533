#pragma once

#include "ir/ir.h"

namespace ws::passes {

bool has_grid_stride_loop(const ir::Function& kernel);

/// A gang that ran its whole grid-stride loop alone would jump through memory. So for as long as
/// all threads of the block have an element, they go round together, with a barrier between rounds,
/// and fetch the next round's data. The loop as it was does the rest.
ir::FunctionPtr step_grid_stride_loops(const ir::Function& kernel);

} // namespace ws::passes
