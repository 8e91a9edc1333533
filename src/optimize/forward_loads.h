#pragma once

#include "ir/ir.h"

namespace ws::optimize {

/// Null if every load has to stay. `are_arguments_apart` is LaunchFacts::is_apart.
ir::FunctionPtr forward_loads(const ir::Function& kernel, bool are_arguments_apart);

} // namespace ws::optimize
