#pragma once

#include "runtime/watch/findings.h"
#include "runtime/watch/ordering.h"

namespace ws::runtime {

/// Follows one block's barriers and warp calls: checks them, and tells `ordering` when they end.
class WaitChecker {
public:
  WaitChecker(const EventPlan& plan, int64_t threads, Ordering& ordering, Findings& findings);

  void start_block();
  void arrive_at_barrier(const WarpEvent& event);
  void leave_barrier(const WarpEvent& event);
  void arrive_at_warp_call(const WarpEvent& event);
  void leave_warp_call(const WarpEvent& event);
  /// The lanes do something that shows that they have not exited.
  void note_life(const WarpEvent& event) {
    if ((warps_[event.warp].missed & event.lanes) != 0) report_missed(event);
  }
  /// The launch has stopped. Reports any lanes that wait for each other with different masks.
  void report_deadlocks(int64_t block);

private:
  struct Call {
    uint32_t mask = 0;
    int site = 0;
    int caller = 0;
  };

  struct Warp {
    uint32_t occupied = 0;
    uint32_t at_barrier = 0;
    uint32_t at_call = 0;
    bool is_at_call_together = false; ///< All its lanes are, with a full mask. `at_call` is then 0.
    uint32_t missed = 0;              ///< The lanes that a call named, and went on without.
    std::array<Call, warp_size> calls = {}; ///< The one that each lane is at, or else has missed.
  };

  /// The lanes that are at a call which meets that of `lane`.
  uint32_t group_of(const Warp& warp, int lane) const;
  void report_missed(const WarpEvent& event);
  void report_waiting_elsewhere(int64_t block, int warp, int caller, uint32_t lanes);

  const EventPlan& plan_;
  Ordering& ordering_;
  Findings& findings_;
  std::vector<Warp> warps_;
  std::optional<Party> first_at_barrier_;
};

} // namespace ws::runtime
