#pragma once

#include "ir/ir.h"
#include "types/vector_unit.h"

namespace ws::cpu {

/// For a phase whose gangs are single threads. The result mixes the ops of a phase with vectors, so
/// its accesses have to be lowered next. Null if there is no such loop.
ir::FunctionPtr vectorize_inner_loops(const ir::Function& phase, bool are_arguments_apart,
                                      VectorUnit unit);

} // namespace ws::cpu
