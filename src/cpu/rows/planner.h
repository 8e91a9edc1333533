#pragma once

#include "cpu/rows/steps.h"

namespace ws::cpu {

/// A function with the parameters of `row`. It gives, as an int32, how many threads from `position`
/// on form a stretch in which no proved access or Check faults. That may be none.
ir::FunctionPtr build_planner(const ir::Function& row, const Steps& steps);

} // namespace ws::cpu
