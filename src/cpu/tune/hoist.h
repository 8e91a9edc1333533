#pragma once

#include "ir/ir.h"

namespace ws::cpu {

/// Null if it moves nothing.
ir::FunctionPtr hoist_slow_ops(const ir::Function& entry);

} // namespace ws::cpu
