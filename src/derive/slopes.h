// The partial derivatives of the IR's arithmetic.
#pragma once

#include "ir/term.h"

namespace ws::derive {

/// Whether the op's result changes smoothly with that operand, or passes it on.
bool carries_derivative(const ir::Op& op, size_t operand);

/// The derivative of an arithmetic op with respect to an operand that carries one. The values are
/// those of the op's copy.
ir::Term slope_of(const ir::Op& op, size_t operand, const ir::Values& operands, ir::Term result);

} // namespace ws::derive
