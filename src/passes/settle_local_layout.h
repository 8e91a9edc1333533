#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Gives local arrays their declared strides if the kernel could tell otherwise. Calls must have
/// been inlined. Null if it looks at no array's layout.
ir::FunctionPtr settle_local_layout(const ir::Function& kernel);

} // namespace ws::passes
