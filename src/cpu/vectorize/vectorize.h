#pragma once

#include "cpu/gangs/gang_layout.h"
#include "cpu/phases/phase_convergence.h"
#include "types/vector_unit.h"

namespace ws::cpu {

/// Turns phase number `index` from one thread's code into one gang's. If `lines_share_rows`, the
/// next gangs to run are likely to walk along the same rows of memory as this one.
ir::FunctionPtr vectorize(const ir::Function& phase, size_t index, const GangLayout& layout,
                          const GangConvergence& convergence, VectorUnit unit = {},
                          bool lines_share_rows = false);

} // namespace ws::cpu
