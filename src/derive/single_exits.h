#pragma once

#include "ir/ir.h"

namespace ws::derive {

/// The kernel in the form of while_loop.h.
ir::FunctionPtr with_single_exits(const ir::Function& kernel);

} // namespace ws::derive
