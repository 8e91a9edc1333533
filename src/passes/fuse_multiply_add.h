#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// This runs before anything that depends on the target, and no back end fuses by itself, so every
/// target rounds alike.
ir::FunctionPtr fuse_multiply_add(const ir::Function& function);

} // namespace ws::passes
