#pragma once

#include "ir/builder.h"

namespace ws::ir {

/// A simpler value that a pure op equals, or null. May put `operands` in canonical order.
/// Floats are only evaluated, never rearranged.
Value* fold(Builder& builder, Opcode opcode, Type type, Values& operands,
            const Attributes& attributes);

/// The constant that a pure op gives on constant operands, or null if only a target can tell.
Value* evaluate(Builder& builder, Opcode opcode, Type type, const Values& operands,
                const Attributes& attributes);

} // namespace ws::ir
