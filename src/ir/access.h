#pragma once

#include "ir/ir.h"

namespace ws::ir {

struct Axis {
  Value* index;  ///< int64, which counts from the end if negative, or uint64.
  Value* extent; ///< int64.
  Value* stride; ///< int64, in bytes.

  /// Whether ranges alone show that the index is in bounds and not negative.
  bool is_surely_in_bounds() const { return index->range.within(0, extent->range.low - 1); }
};

/// The operands of a Load, Store or Atomic. Indices stay apart from the address until the access
/// pattern is known; an access with no axes goes straight to `pointer`.
struct Access {
  Value* pointer = nullptr;
  Value* lane = nullptr; ///< uint32: which thread of the gang to blame for a bad index.
  std::vector<Axis> axes = {};
  Value* value = nullptr;    ///< Absent from a Load.
  Value* expected = nullptr; ///< Only in a compare-and-swap.
  std::string name = {};     ///< For the op's symbol.

  static Access of(const Op& op) { return of(op.opcode, op.operands); }

  static Access of(Opcode opcode, const Values& operands) {
    Access access{operands[0], operands[1]};
    for (size_t at = 2; at + 3 <= operands.size(); at += 3)
      access.axes.push_back({operands[at], operands[at + 1], operands[at + 2]});
    if (opcode != Opcode::Load) access.value = operands.back();
    // Two operands come first, three for each axis, and then a value. One more is `expected`.
    if (operands.size() % 3 == 1) access.expected = operands[operands.size() - 2];
    return access;
  }

  Values operands() const {
    Values all{pointer, lane};
    for (const Axis& axis : axes) all.insert(all.end(), {axis.index, axis.extent, axis.stride});
    if (expected) all.push_back(expected);
    if (value) all.push_back(value);
    return all;
  }
};

inline bool is_access_opcode(Opcode opcode) {
  return opcode == Opcode::Load || opcode == Opcode::Store || opcode == Opcode::Atomic;
}

inline bool is_access(const Op& op) { return is_access_opcode(op.opcode); }

inline bool is_indexed_access(const Op& op) { return is_access(op) && op.operands.size() >= 5; }

inline bool has_cache_hint(const Op& op) {
  return (op.opcode == Opcode::Load && op.imm<LoadKind>() >= LoadKind::Ca) ||
         (op.opcode == Opcode::Store && op.imm<StoreKind>() >= StoreKind::Cg);
}

/// The type of what an access loads or stores.
inline Type element_of(const Op& access) {
  return access.opcode == Opcode::Load ? access.result()->type : access.operands.back()->type;
}

/// Whether it has to run even if nothing uses its result. An indexed load does, since it has to
/// fault if it is out of bounds.
inline bool must_run(const Op& op) { return op.has_effect() || is_indexed_access(op); }

/// Whether it is one of its function's parameters.
inline bool is_parameter(const Value* value) {
  return !value->op && !value->is_constant() && !value->region->owner->parent;
}

/// The allocation that `pointer` certainly points into, or null.
inline const Allocation* allocation_of(const Value* pointer) {
  while (const Op* offset = defined_by(pointer, Opcode::Offset)) pointer = offset->operands[0];
  const Op* address = defined_by(pointer, Opcode::Address);
  return address ? address->attributes.allocation.get() : nullptr;
}

/// Whether only one CPU thread touches an atomic's memory, so that it needs no lock. That is so of
/// a block's own memory.
inline bool is_unshared(const Op& atomic) {
  return atomic.attributes.is_private || allocation_of(atomic.operands[0]);
}

} // namespace ws::ir
