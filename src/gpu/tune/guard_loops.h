#pragma once

#include "ir/ir.h"

namespace ws::gpu {

/// For launches whose arrays are small. Null if no loop would gain.
ir::FunctionPtr guard_loops(const ir::Function& kernel);

} // namespace ws::gpu
