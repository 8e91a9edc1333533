// How closely threads keep together from phase to phase, which decides what the scheduler records.
#pragma once

#include "analysis/uniformity.h"
#include "cpu/phases/split_into_phases.h"

#include <set>

namespace ws::cpu {

/// How values are kept between phases, within each gang.
struct GangConvergence {
  /// The waiting threads of a gang are always at one place. Then saved values keep their shapes,
  /// and saving needs no mask. Otherwise every slot is varying.
  bool waits_as_one = true;
  std::vector<analysis::Uniformity> phases;
  analysis::Uniformity::Slots slots;

  GangConvergence(const Phases& all, int lanes);
};

struct BlockConvergence {
  /// All threads of the block go from phase to phase together, and none returns before the last.
  bool is_lockstep = false;
  /// The slots of which the whole block needs one copy.
  std::set<int64_t> uniform_slots;

  explicit BlockConvergence(const Phases& phases);
};

} // namespace ws::cpu
