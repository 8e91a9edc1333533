#pragma once

#include "ir/ir.h"

#include <optional>

namespace ws::analysis {

/// A loop that begins by leaving unless `counter < stop`, and adds `step` to the counter each time.
struct CountedLoop {
  size_t position; ///< Of the counter, among the loop's parameters.
  const ir::Value* counter;
  const ir::Value* start;
  const ir::Value* stop;
  const ir::Value* step;
  const ir::Op* test; ///< The If that leaves.
  bool tests_nothing_else;

  static std::optional<CountedLoop> of(const ir::Op& loop);
};

/// Whether it is the same in every round: it comes from outside, or by a few pure ops from there.
bool is_invariant(const ir::Value* value, const ir::Op& loop, int depth = 8);

/// The innermost one, or null.
inline const ir::Op* loop_around(const ir::Op& op) {
  const ir::Op* loop = op.enclosing();
  while (loop && loop->opcode != ir::Opcode::Loop) loop = loop->enclosing();
  return loop;
}

/// The most times that a loop's body can start, if that is evident.
std::optional<int64_t> max_trips(const ir::Op& loop);

/// Whether its result stays small however far its first operand moves on, as `i % n` does.
inline bool wraps_round(const ir::Op& op) {
  return op.opcode == ir::Opcode::FloorMod || op.opcode == ir::Opcode::And;
}

/// `value`, without any promises about its range.
inline const ir::Value* without_assumptions(const ir::Value* value) {
  while (const ir::Op* assume = defined_by(value, ir::Opcode::Assume)) value = assume->operands[0];
  return value;
}

} // namespace ws::analysis
