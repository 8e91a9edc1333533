#pragma once

#include "ir/ir.h"

namespace ws::cpu {

/// Moves barriers from the ends of loops to their starts. Null if it moves none.
ir::FunctionPtr rotate_barriers(const ir::Function& kernel);

} // namespace ws::cpu
