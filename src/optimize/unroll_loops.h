#pragma once

#include "ir/ir.h"

namespace ws::optimize {

/// Null if no loop is short enough.
ir::FunctionPtr unroll_loops(const ir::Function& kernel);

} // namespace ws::optimize
