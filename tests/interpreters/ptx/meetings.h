// What lanes get from the instructions at which they wait for each other.
#pragma once

#include "interpreters/ptx/program.h"

namespace interpreter::ptx {

/// Where each waiting lane of a warp stands. From sm_70 on, those may be different instructions.
using Meetings = std::array<const Meeting*, warp_size>;

/// Finishes each warp call whose named lanes have all arrived or exited. Returns those lanes.
u32 finish_warp_calls(Warp& warp, const Meetings& meetings, u32 waiting, u32 alive);

/// What the threads at a barrier have brought to it.
struct BarrierTally {
  void add(Warp& warp, const Meetings& meetings, u32 lanes);
  void give_results(Warp& warp, const Meetings& meetings, u32 lanes) const;

  u64 threads = 0;
  u64 holding = 0;
  std::optional<Meeting::Kind> kind;
  u64 number = 0;
};

} // namespace interpreter::ptx
