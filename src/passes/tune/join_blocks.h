#pragma once

#include "ir/ir.h"
#include "types/launch_shape.h"

namespace ws::passes {

/// How many neighbouring blocks of this shape can run as one; 1 if the kernel rules that out.
int joinable_blocks(const ir::Function& kernel, const Dim3& block);

/// The kernel for a block that holds the threads of `count` blocks, each with shared memory of its
/// own. Its BlockIdx is that of the first of them.
ir::FunctionPtr join_blocks(const ir::Function& kernel, const Dim3& block, int count);

} // namespace ws::passes
