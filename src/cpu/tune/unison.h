#pragma once

#include "analysis/uniformity.h"

namespace ws::cpu {

/// `uniformity` is among the lanes of a gang. Null if there is no such loop.
ir::FunctionPtr loop_in_unison(const ir::Function& phase, const analysis::Uniformity& uniformity);

} // namespace ws::cpu
