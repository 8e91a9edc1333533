#pragma once

#include "analysis/aliasing.h"
#include "analysis/loops.h"

namespace ws::analysis {

/// An innermost loop whose rounds may run in any order, or together, if none is out of bounds.
///
/// It counts up by one, carries nothing else, and is left only by its test. Each access is to a
/// fixed element or goes along a contiguous axis with the counter. Arrays that it writes are only
/// touched at one moving index. Each Check has a fixed condition.
class IndependentRounds {
public:
  static std::optional<IndependentRounds> of(const ir::Op& loop, const Aliasing& aliasing);

  CountedLoop counted;
  std::vector<const ir::Op*> accesses;

  /// Whether it is the same in every round. It may be loaded from memory that the loop leaves
  /// alone.
  bool is_fixed(const ir::Value* value) const;
  /// Whether it goes up by one in each round, unless it wraps.
  bool moves(const ir::Value* value, int depth = 8) const;

private:
  IndependentRounds(const ir::Op& loop, const CountedLoop& counted_loop)
      : counted(counted_loop), loop_(&loop) {}

  bool can_run_together(const ir::Op& op) const;
  void find_fixed_values(const Aliasing& aliasing);
  bool goes_along_a_row(const ir::Op& access) const;
  bool keeps_to_its_round(const ir::Op& written, const Aliasing& aliasing) const;

  const ir::Op* loop_;
  std::set<const ir::Value*> fixed_;
};

} // namespace ws::analysis
