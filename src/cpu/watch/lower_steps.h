#pragma once

#include "ir/ir.h"

namespace ws::cpu {

/// Turns each Step into a call of the StepReceiver that a new last parameter points at. The result
/// must run without gangs.
ir::FunctionPtr lower_steps(const ir::Function& kernel);

} // namespace ws::cpu
