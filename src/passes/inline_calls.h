#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Replaces every call by its callee's body. Throws CompileError if the kernel grows too large.
ir::FunctionPtr inline_calls(const ir::Function& kernel, size_t first_captured_word = 0);

} // namespace ws::passes
