#pragma once

#include "ir/ir.h"

namespace ws::cpu {

/// Whether `step_grid_stride_loops` finds a loop to try.
bool has_steppable_loop(const ir::Function& kernel);

/// Makes a block's threads go round its grid-stride loops together. Null if it changes none.
ir::FunctionPtr step_grid_stride_loops(const ir::Function& kernel);

} // namespace ws::cpu
