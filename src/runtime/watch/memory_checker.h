#pragma once

#include "runtime/watch/findings.h"
#include "runtime/watch/regions.h"

namespace ws::runtime {

/// Checks warps' accesses for races and uninitialised reads.
///
/// Between two barriers, a shared array is often only read, or only takes atomics. Such accesses
/// are just logged, and are put into the shadow if one of another kind does come.
class MemoryChecker {
public:
  MemoryChecker(const EventPlan& plan, Regions& regions, Ordering& ordering, Findings& findings)
      : plan_(plan), regions_(regions), ordering_(ordering), findings_(findings) {}

  void check(const WarpEvent& event, const EventSite& site, Regions::Block& block);
  /// Call this before threads learn of one another other than by a barrier, and before a block
  /// that has not ended gives way to another.
  void catch_up() {
    if (logged_ > 0) replay_log();
  }

private:
  struct LoggedAccess {
    Region* region;
    WarpEvent event;
    std::array<uint64_t, warp_size> addresses;
  };

  void log(Region& region, const WarpEvent& event);
  void replay_log();

  const EventPlan& plan_;
  Regions& regions_;
  Ordering& ordering_;
  Findings& findings_;
  std::vector<LoggedAccess> log_;
  size_t logged_ = 0;
  uint64_t log_time_ = 0;
};

} // namespace ws::runtime
