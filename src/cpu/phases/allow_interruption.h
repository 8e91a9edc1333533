#pragma once

#include "ir/ir.h"

namespace ws::cpu {

/// Makes a CpuEntry spend its fuel in every loop that may be long, and ask the host whether to go
/// on whenever that runs out. See CpuContext. A kernel that polls tells the host so.
ir::FunctionPtr allow_interruption(const ir::Function& entry, bool polls);

} // namespace ws::cpu
