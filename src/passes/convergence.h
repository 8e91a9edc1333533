// Proofs that threads wait together, each of which lets a back end drop some bookkeeping.
#pragma once

#include "passes/phases.h"
#include "passes/uniformity.h"

#include <set>

namespace ws::passes {

using OpKind = bool (*)(const ir::Op&);

/// Whether, while some lanes are at `op`, the gang's other lanes can reach a `rival` without them.
bool others_can_reach(const ir::Op& op, OpKind rival, const Uniformity& uniformity);

/// Whether all lanes that take part in a warp call are sure to be active when it runs.
bool warp_calls_converge(const ir::Function& kernel, int lanes);

/// How values are kept between phases, within each gang.
struct GangConvergence {
  /// The waiting threads of a gang are always at one place. Then saved values keep their shapes,
  /// and saving needs no mask. Otherwise every slot is varying.
  bool waits_as_one = true;
  std::vector<Uniformity> phases;
  Uniformity::Slots slots;

  GangConvergence(const Phases& all, int lanes);
};

struct BlockConvergence {
  /// All threads of the block go from phase to phase together, and none returns before the last.
  bool is_lockstep = false;
  /// The slots of which the whole block needs one copy.
  std::set<int64_t> uniform_slots;

  explicit BlockConvergence(const Phases& phases);
};

} // namespace ws::passes
