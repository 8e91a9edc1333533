#pragma once

#include "passes/gang_layout.h"
#include "passes/phases.h"

#include <set>

namespace ws::passes {

/// If all that a phase in lockstep does is under tests such as `threadIdx.x < step`, the later
/// gangs need not run it. This then sets its `busy_gangs`.
void skip_idle_gangs(Phase& phase, const GangLayout& layout,
                     const std::set<int64_t>& uniform_slots);

} // namespace ws::passes
