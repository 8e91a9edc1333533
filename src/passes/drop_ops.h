#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// The function without its ops of this opcode, which must have no results.
ir::FunctionPtr drop_ops(const ir::Function& function, ir::Opcode opcode);

} // namespace ws::passes
