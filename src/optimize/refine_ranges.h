#pragma once

#include "ir/ir.h"

namespace ws::optimize {

/// Null if no value's range became usefully narrower.
ir::FunctionPtr refine_ranges(const ir::Function& kernel);

} // namespace ws::optimize
