#pragma once

#include "ir/ir.h"

namespace ws::optimize {

/// Null if no value's range became usefully narrower.
/// A range that a branch gives is only written down if it allows a narrower type, or decides a
/// sign; or with `keeps_all`, always.
ir::FunctionPtr refine_ranges(const ir::Function& kernel, bool keeps_all);

} // namespace ws::optimize
