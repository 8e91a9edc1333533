#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// The outermost ops, up to the first in which a thread may wait for one that is further on. One
/// more barrier before any of them does no harm.
std::span<ir::Op* const> ops_reached_together(const ir::Function& kernel);

/// Moves a barrier from the end of a loop to its start. Then the phase before the loop does not
/// need its own copy of the first round.
ir::FunctionPtr rotate_barriers(const ir::Function& kernel);

} // namespace ws::passes
