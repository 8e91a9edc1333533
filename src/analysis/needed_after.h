#pragma once

#include "ir/ir.h"

namespace ws::analysis {

/// The values from before `op` that a thread may still use after it, in a fixed order.
std::vector<const ir::Value*> needed_after(const ir::Op& op);

} // namespace ws::analysis
