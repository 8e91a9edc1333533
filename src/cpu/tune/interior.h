#pragma once

#include "cpu/phases/split_into_phases.h"

#include <set>

namespace ws::cpu {

/// Gives the phase a second body and an `interior_test`, or returns false.
bool add_interior_path(Phase& phase, const std::set<int64_t>& uniform_slots);

} // namespace ws::cpu
