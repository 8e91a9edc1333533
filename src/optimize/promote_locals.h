#pragma once

#include "ir/ir.h"

namespace ws::optimize {

/// Null if there is no such array.
ir::FunctionPtr promote_locals(const ir::Function& kernel);

} // namespace ws::optimize
