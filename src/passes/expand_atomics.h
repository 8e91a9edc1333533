#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Turns the float minima and maxima, which no hardware does our way, into compare-and-swap loops.
/// Accesses must have been lowered.
ir::FunctionPtr expand_atomics(const ir::Function& function);

} // namespace ws::passes
