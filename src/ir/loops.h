#pragma once

#include "ir/ir.h"

#include <optional>

namespace ws::ir {

/// A loop that begins by leaving unless `counter < stop`, and adds `step` to the counter each time.
struct CountedLoop {
  size_t position; ///< Of the counter, among the loop's parameters.
  const Value* counter;
  const Value* start;
  const Value* stop;
  const Value* step;
  const Op* test; ///< The If that leaves.
  bool tests_nothing_else;

  static std::optional<CountedLoop> of(const Op& loop);
};

/// The most times that a loop's body can start, if that is evident.
std::optional<int64_t> max_trips(const Op& loop);

/// `value`, without any promises about its range.
inline const Value* without_assumptions(const Value* value) {
  while (const Op* assume = defined_by(value, Opcode::Assume)) value = assume->operands[0];
  return value;
}

} // namespace ws::ir
