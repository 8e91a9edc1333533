#pragma once

#include "passes/phases.h"

#include <set>

namespace ws::passes {

/// Most blocks lie far from the edges of their arrays: their threads all agree on tests such as
/// `i < n`, and all indices are in bounds. This gives the phase a second body that relies on that,
/// and an `interior_test` that the scheduler makes once for the block.
void add_interior_path(Phase& phase, const std::set<int64_t>& uniform_slots);

} // namespace ws::passes
