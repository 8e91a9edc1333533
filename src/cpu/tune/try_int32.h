#pragma once

#include "analysis/uniformity.h"

namespace ws::cpu {

/// `uniformity` is among the lanes of a gang. Null if no vector of int64s would go away.
ir::FunctionPtr try_int32_first(const ir::Function& phase, const analysis::Uniformity& uniformity);

} // namespace ws::cpu
