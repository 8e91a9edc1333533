#pragma once

#include "passes/gang_layout.h"

namespace ws::passes {

/// Rewrites a thread's position, and the place of its local arrays, in terms of its gang and lane.
/// A gang's local arrays are interleaved, so that the same element of each is one vector.
ir::FunctionPtr assign_gangs(const ir::Function& kernel, const GangLayout& layout);

} // namespace ws::passes
