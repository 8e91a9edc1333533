#pragma once

#include "ir/ir.h"
#include "types/launch_shape.h"

namespace ws::passes {

/// Specialises a kernel for one block shape. Throws LaunchError if it needs another size.
ir::FunctionPtr fix_block_shape(const ir::Function& kernel, const Dim3& block);

} // namespace ws::passes
