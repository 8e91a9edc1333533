#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// For targets that cannot count at a barrier: counts in shared memory, between plain barriers.
ir::FunctionPtr expand_barrier_counts(const ir::Function& kernel);

} // namespace ws::passes
