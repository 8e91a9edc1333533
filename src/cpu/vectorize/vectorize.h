#pragma once

#include "cpu/gangs/gang_layout.h"
#include "cpu/phases/phase_convergence.h"

namespace ws::cpu {

/// Turns phase number `index` from one thread's code into one gang's.
ir::FunctionPtr vectorize(const ir::Function& phase, size_t index, const GangLayout& layout,
                          const GangConvergence& convergence, int register_bytes);

} // namespace ws::cpu
