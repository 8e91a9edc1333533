#pragma once

#include "ir/ir.h"

namespace ws::gpu {

/// For NVIDIA. Null if no loop would gain.
ir::FunctionPtr unroll_in_fours(const ir::Function& kernel);

} // namespace ws::gpu
