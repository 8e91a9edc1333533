// The form of control flow that the passes of reverse mode keep to. It has no Scope, an If is left
// only at the ends of its arms, and every loop is a WhileLoop.
#pragma once

#include "ir/builder.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace ws::derive {

/// Pure ops, a test that leaves with all the parameters as results, the body, and a Repeat. The
/// last parameter counts the rounds from 0, in int64.
struct WhileLoop {
  explicit WhileLoop(const ir::Op& loop);

  const ir::Op& op;
  std::span<ir::Op* const> head;
  const ir::Value* goes_on = nullptr;
  std::span<ir::Op* const> body; ///< Without the Repeat.
  // These leave out the count of rounds.
  ir::Values initial;
  ir::Values parameters;
  ir::Values next;
  ir::Values results;

  const ir::Value* round() const { return op.body().parameters.back(); }
  const ir::Value* rounds() const { return op.results.back(); }
  bool is_outside(const ir::Value* value) const { return !op.body().contains(value->region); }
  /// What a parameter gains in each round, if it is an integer and that comes from outside.
  const ir::Value* step_of(const ir::Value* parameter) const;
  const ir::Value* initial_of(const ir::Value* parameter) const;
};

/// Both callbacks get the parameters, of which the round is the last. The results are those too.
ir::Values emit_while(ir::Builder& b, ir::Values initial,
                      const std::function<ir::Value*(const ir::Values&)>& goes_on,
                      const std::function<ir::Values(const ir::Values&)>& next,
                      ir::Hint hint = ir::Hint::None);

/// The ops of an arm or of the function, without the Exit.
inline std::span<ir::Op* const> ops_of(const ir::Region& region) {
  return std::span(region.ops).first(region.ops.size() - 1);
}
/// What an arm gives to its If.
inline const ir::Values& results_of(const ir::Region& arm) { return arm.ops.back()->operands; }

inline ir::Values zeros_like(ir::Builder& b, const ir::Values& values) {
  ir::Values zeros;
  for (const ir::Value* value : values) zeros.push_back(b.constant(value->type, 0));
  return zeros;
}

inline ir::Values joined(ir::Values first, const ir::Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

} // namespace ws::derive
