#pragma once

#include "ir/ir.h"

namespace ws::cpu {

/// Null if the kernel has too few waits inside branches and loops for it to matter.
ir::FunctionPtr add_joins(const ir::Function& kernel);

} // namespace ws::cpu
