#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Throws a CompileError if the kernel's shared or local arrays, together, are too large.
void check_memory_limits(const ir::Function& kernel, int64_t local_limit);

/// The same for the parameters of `lowered`, which is for a GPU. It quotes `kernel`, its source.
void check_parameter_limit(const ir::Function& lowered, const ir::Function& kernel);

} // namespace ws::passes
