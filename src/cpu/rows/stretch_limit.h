#pragma once

#include "cpu/rows/steps.h"
#include "ir/builder.h"

#include <set>

namespace ws::cpu {

/// The length of the stretch that is being planned. It starts at `max_stretch`, and each decision
/// cuts it to where that decision would change.
class StretchLimit {
public:
  explicit StretchLimit(ir::Builder& builder);

  /// As an int32.
  ir::Value* get();
  /// Applies the cuts so far. Call it before any op that branches or jumps.
  void settle();

  /// `operands` are those of `op` in the stretch's first thread.
  void keep_decision(const ir::Op& op, const Steps& steps, const ir::Values& operands);
  void keep_in_bounds(ir::Value* index, int64_t step, ir::Value* extent);
  /// Cuts it to 0 or 1 `threads` unless the condition holds.
  void require(ir::Value* condition, int64_t threads);

private:
  /// An integer that is `first + step * k` in thread k, with no wrapping. `first` is an int64.
  struct Line {
    ir::Value* first;
    int64_t step;
  };

  Line line_of(ir::Value* first, int64_t step);
  ir::Value* threads_until_negative(Line line);
  void keep_sign(Line line);
  void keep_order(const ir::Op& op, Line x, Line y);
  void keep_period(const ir::Op& op, Line x, ir::Value* other);
  void cut(ir::Value* threads);
  ir::Value* combine(ir::Opcode opcode, ir::Values all);

  ir::Builder& b_;
  ir::Variable limit_; ///< A uint64.
  /// Cuts are gathered, so that equal ones count once and the rest need not wait for each other.
  ir::Values cuts_;
  std::array<ir::Values, 2> conditions_; ///< By the length that is left if one fails.
  std::set<std::pair<const ir::Value*, int64_t>> seen_;
};

} // namespace ws::cpu
