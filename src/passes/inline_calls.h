#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// The most ops that one kernel may grow to.
inline constexpr size_t max_kernel_ops = 500'000;

/// Replaces every call by its callee's body. Throws CompileError if the kernel grows too large.
ir::FunctionPtr inline_calls(const ir::Function& kernel);

} // namespace ws::passes
