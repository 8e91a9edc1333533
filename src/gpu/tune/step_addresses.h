#pragma once

#include "ir/ir.h"

namespace ws::gpu {

/// For code that checks no index. Null if no loop that is unrolled in fours has such an access.
ir::FunctionPtr step_addresses(const ir::Function& kernel);

} // namespace ws::gpu
