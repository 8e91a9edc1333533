#pragma once

#include "cpu/gangs/gang_layout.h"

namespace ws::cpu {

/// Rewrites a thread's position, and the place of its local arrays, in terms of its gang and lane.
ir::FunctionPtr assign_gangs(const ir::Function& kernel, const GangLayout& layout);

} // namespace ws::cpu
