#pragma once

#include "ir/ir.h"

namespace ws::gpu {

/// Mends OCML's functions at the ends of their domains, so that they agree with the other targets.
ir::FunctionPtr complete_amd_math(const ir::Function& function);

} // namespace ws::gpu
