#pragma once

#include "derive/reverse_plan.h"

namespace ws::derive {

/// A loop that saves values, and whose rounds cannot be counted before the launch.
struct OpenLoop {
  Location location;
  int64_t bytes_each_round = 0;
};

/// Where loops keep what they save: each value has a local array, with an element for each round.
class SavedValues {
public:
  SavedValues(const ir::Function& kernel, const ReversePlan& plan);

  struct Loop {
    ValueSet values;
    /// Set if it is short. Its slots then lie within those of the round of the loop around it.
    std::optional<int64_t> max_rounds;
    size_t open_index = 0; ///< Otherwise, its place among the `open_loops`.
    /// It is open and runs more than once, each time behind the slots of the time before.
    bool has_cursor = false;
    const ir::Op* outer = nullptr;
  };

  /// Null unless the loop, or a short one in it, saves anything.
  const Loop* of(const ir::Op& loop) const;
  /// The slots of a loop, given the rounds that each open one has room for.
  int64_t slots_of(const Loop& loop, std::span<const int64_t> room) const;

  std::vector<OpenLoop> open_loops;
  int64_t fixed_bytes = 0;

private:
  int64_t add(const ir::Region& region, const ir::Op* outer, int64_t short_rounds);

  const ReversePlan& plan_;
  std::map<const ir::Op*, Loop> loops_;
};

} // namespace ws::derive
