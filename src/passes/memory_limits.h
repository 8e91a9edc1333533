#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Throws a CompileError if the kernel's shared or local arrays, together, are too large.
void check_memory_limits(const ir::Function& kernel, int64_t local_limit);

} // namespace ws::passes
