#pragma once

#include "cpu/gangs/gang_layout.h"
#include "cpu/phases/split_into_phases.h"

#include <set>

namespace ws::cpu {

/// For a phase in lockstep. Sets its `busy_gangs`, or returns false.
bool skip_idle_gangs(Phase& phase, const GangLayout& layout,
                     const std::set<int64_t>& uniform_slots);

} // namespace ws::cpu
