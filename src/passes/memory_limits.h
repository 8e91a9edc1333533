#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Throws CompileError if the kernel's shared or local arrays together pass CUDA's limits.
void check_memory_limits(const ir::Function& kernel);

} // namespace ws::passes
