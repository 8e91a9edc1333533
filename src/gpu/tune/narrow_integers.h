#pragma once

#include "ir/ir.h"

namespace ws::gpu {

/// Accesses must have been lowered. Null if nothing can be done in fewer bits.
ir::FunctionPtr narrow_integers(const ir::Function& kernel);

} // namespace ws::gpu
