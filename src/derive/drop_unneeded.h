#pragma once

#include "ir/ir.h"

namespace ws::derive {

/// Keeps only the checks, and what it takes to write to the arrays whose parameters come from
/// `first_output` on. It takes and gives the form of while_loop.h.
ir::FunctionPtr drop_unneeded(const ir::Function& kernel, size_t first_output);

} // namespace ws::derive
