#pragma once

#include "ir/ir.h"

namespace ws::ir {

/// Bounds on the result of an op with an integral `type`, from those of its operands. The builder
/// applies this to every value it makes, so ranges are always at hand and never stale.
Range result_range(Opcode opcode, Type type, const Values& operands, int64_t imm);

/// Whether an integer Add, Sub or Mul is proved not to wrap.
bool never_wraps(const Op& op);

/// Python's `//`, for a nonzero divisor.
Int128 floor_divide(Int128 dividend, Int128 divisor);

} // namespace ws::ir
