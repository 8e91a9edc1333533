#pragma once

#include "ir/ir.h"

namespace ws::analysis {

/// The values that `value` is computed from, or may be a copy of. A load has none.
ir::Values sources_of(const ir::Value* value);

/// For each value, by id: whether an index, an address or a branch is computed from it. What a load
/// gives may steer, but the load's own operands do not pass through it.
std::vector<bool> steering_values(const ir::Function& function);

} // namespace ws::analysis
