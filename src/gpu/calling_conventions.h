#pragma once

#include "ir/ir.h"

#include <optional>

namespace ws::gpu {

/// A lone device function stores its result through its first parameter. These give it the form
/// that other code calls: C's, which returns the result, or Numba's, which keeps that and returns
/// 0.
ir::FunctionPtr with_c_convention(const ir::Function& function, std::optional<DType> result);
ir::FunctionPtr with_numba_convention(const ir::Function& function);

} // namespace ws::gpu
