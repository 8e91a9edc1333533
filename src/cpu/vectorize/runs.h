#pragma once

#include "cpu/vectorize/progression.h"

namespace ws::cpu {

/// Part of a gang whose addresses are `address + k * step`.
struct Run {
  LaneSpan span;
  ir::Value* address;
  ir::Value* step;
  int64_t element_bytes;

  /// How many elements apart the lanes are, if that is few enough to load all between; else 0.
  int spacing() const;
  /// The memory from the lowest lane's element to the highest, for a spacing that is not 0.
  int64_t window_bytes() const;
  ir::Value* lowest_address(ir::Builder& b) const;
};

/// The runs that make up an access, and the test at run time for whether it may be made that way.
struct Runs {
  std::vector<Run> runs;
  ir::Value* is_safe;
};

/// None unless the addresses of each `lanes_per_run` lanes may be a progression.
std::optional<Runs> plan_runs(const Gang& gang, const ir::Op& access, int lanes_per_run);

} // namespace ws::cpu
