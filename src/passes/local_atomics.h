#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Throws a CompileError if an atomic may be on a local array, which NVIDIA has no instruction for.
/// Calls must have been inlined.
void refuse_local_atomics(const ir::Function& kernel);

} // namespace ws::passes
