#pragma once

#include "ir/ir.h"

namespace ws::analysis {

/// For each value, by id: whether an index, an address or a branch is computed from it. What a load
/// gives may steer, but the load's own operands do not pass through it.
std::vector<bool> steering_values(const ir::Function& function);

} // namespace ws::analysis
