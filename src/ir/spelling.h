// What the printer and the parser have to agree on.
#pragma once

#include "ir/ir.h"

namespace ws::ir {

inline constexpr auto space_names =
    std::to_array<std::string_view>({"shared", "dynamic", "constant", "local", "stack"});

/// The names of an opcode's imm, by value. An empty one is left out, and any other imm is a number.
std::span<const std::string_view> imm_names(Opcode opcode);

/// The type that a bare number has after the operand `previous`, which may be null. A constant of
/// any other type is written as `int32(3)`.
inline Type implied_type(const Value* previous) {
  const bool sets_type = previous && !previous->type.is_pointer && !previous->type.is_bool();
  return sets_type ? previous->type.scalar() : DType::Int64;
}

} // namespace ws::ir
