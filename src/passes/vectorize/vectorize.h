#pragma once

#include "passes/convergence.h"
#include "passes/gang_layout.h"

namespace ws::passes {

/// Turns phase number `index` from one thread's code into one gang's.
ir::FunctionPtr vectorize(const ir::Function& phase, size_t index, const GangLayout& layout,
                          const GangConvergence& convergence);

} // namespace ws::passes
