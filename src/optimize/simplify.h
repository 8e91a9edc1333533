#pragma once

#include "ir/ir.h"

namespace ws::optimize {

/// Folds constants, shares equal values, drops dead code and needless structure, and turns small
/// branches into selects.
ir::FunctionPtr simplify(const ir::Function& function);

} // namespace ws::optimize
