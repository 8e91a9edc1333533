#pragma once

#include "ir/ir.h"

namespace ws::optimize {

/// Null if no store could leave its loop.
ir::FunctionPtr sink_stores(const ir::Function& kernel);

} // namespace ws::optimize
