#pragma once

#include "ir/ir.h"

namespace ws::gpu {

/// For AMD: makes the lanes of a wavefront start each round of a loop together, if the loop holds a
/// barrier or a warp call. It costs no instruction.
ir::FunctionPtr pin_loops(const ir::Function& kernel);

} // namespace ws::gpu
