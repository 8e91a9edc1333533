#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// With `keeps_global`, hints stay on accesses that are sure to be to an argument. Null if there is
/// none to drop.
ir::FunctionPtr drop_cache_hints(const ir::Function& kernel, bool keeps_global);

} // namespace ws::passes
