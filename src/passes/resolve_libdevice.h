#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Leaves each Libdevice op only its arguments on NVIDIA, and only its portable result elsewhere.
/// Throws a CompileError for one that has none.
ir::FunctionPtr resolve_libdevice(const ir::Function& kernel, const std::string& architecture);

} // namespace ws::passes
