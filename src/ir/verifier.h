#pragma once

#include "ir/ir.h"

namespace ws::ir {

/// Throws an InternalError unless the function is well formed and well typed.
void verify(const Function& function);

} // namespace ws::ir
