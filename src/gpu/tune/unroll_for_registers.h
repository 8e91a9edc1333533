#pragma once

#include "ir/ir.h"

namespace ws::gpu {

/// Null if no local array would gain.
ir::FunctionPtr unroll_for_registers(const ir::Function& kernel);

} // namespace ws::gpu
