#pragma once

#include "ir/ir.h"

namespace ws::ir {

/// Throws an InternalError unless the function is well formed, well typed, and holds only what is
/// legal at this stage.
void verify(const Function& function, Stage stage);

} // namespace ws::ir
