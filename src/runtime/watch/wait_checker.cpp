// All that take part in a wait arrive before any of them departs, so the first to depart ends it.

#include "runtime/watch/wait_checker.h"

#include "runtime/watch/lanes.h"

#include <algorithm>
#include <utility>

namespace ws::runtime {

WaitChecker::WaitChecker(const EventPlan& plan, int64_t threads, Ordering& ordering,
                         Findings& findings)
    : plan_(plan), ordering_(ordering), findings_(findings) {
  for (; threads > 0; threads -= warp_size)
    warps_.push_back(
        {static_cast<uint32_t>((uint64_t{1} << std::min<int64_t>(threads, warp_size)) - 1)});
}

void WaitChecker::start_block() {
  for (Warp& warp : warps_) warp.missed = 0;
}

void WaitChecker::arrive_at_barrier(const WarpEvent& event) {
  note_life(event);
  warps_[event.warp].at_barrier |= event.lanes;
  const Party party{event.block, event.thread(std::countr_zero(event.lanes)), event.site};
  if (!first_at_barrier_) first_at_barrier_ = party;
  if (plan_.sites[first_at_barrier_->site.value_or(0)].detail != plan_.sites[event.site].detail)
    findings_.add({Finding::Kind::DifferentBarriers, *first_at_barrier_, party});
}

void WaitChecker::leave_barrier(const WarpEvent& event) {
  if ((warps_[event.warp].at_barrier & event.lanes) == 0) return;
  for (Warp& warp : warps_) warp.at_barrier = 0;
  first_at_barrier_.reset();
  ordering_.sync_block(plan_.sites[event.site].detail != 0);
}

void WaitChecker::arrive_at_warp_call(const WarpEvent& event) {
  note_life(event);
  Warp& warp = warps_[event.warp];
  uint64_t in_every_mask = UINT32_MAX;
  uint64_t in_any_mask = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    in_every_mask &= event.value(0, lane);
    in_any_mask |= event.value(0, lane);
  }
  warp.is_at_call_together = event.lanes == warp.occupied &&
                             (warp.occupied & ~in_every_mask) == 0 &&
                             in_every_mask == static_cast<uint32_t>(in_any_mask);
  if (warp.is_at_call_together) return;
  warp.at_call |= event.lanes;
  for_each_lane(event.lanes, [&](int lane) {
    const auto mask = static_cast<uint32_t>(event.value(0, lane));
    warp.calls[lane] = {mask, event.site, lane};
    if (!has_lane(mask, lane))
      findings_.add({.kind = Finding::Kind::OutsideOwnMask,
                     .first = {event.block, event.thread(lane), event.site},
                     .mask = mask});
  });
}

uint32_t WaitChecker::group_of(const Warp& warp, int lane) const {
  const Call& own = warp.calls[lane];
  return lanes_where(warp.at_call, [&](int other) {
    const Call& call = warp.calls[other];
    return call.mask == own.mask &&
           (call.site == own.site || plan_.sites[call.site].detail == plan_.sites[own.site].detail);
  });
}

void WaitChecker::leave_warp_call(const WarpEvent& event) {
  Warp& warp = warps_[event.warp];
  if (std::exchange(warp.is_at_call_together, false) && plan_.sites[event.site].detail == 0)
    ordering_.sync_warp(event.warp, warp.occupied, true);
  while ((warp.at_call & event.lanes) != 0) {
    const int caller = std::countr_zero(warp.at_call & event.lanes);
    const Call call = warp.calls[caller];
    const uint32_t group = group_of(warp, caller);
    const uint32_t absent = call.mask & warp.occupied & ~group;
    const uint32_t waiting = absent & (warp.at_barrier | warp.at_call);
    if (waiting != 0) report_waiting_elsewhere(event.block, event.warp, caller, waiting);
    // The others may have exited, or be about to. Their next event would say otherwise.
    for_each_lane(absent & ~waiting & ~warp.missed, [&](int lane) { warp.calls[lane] = call; });
    warp.missed |= absent & ~waiting;
    warp.at_call &= ~group;
    if (plan_.sites[call.site].detail == 0)
      ordering_.sync_warp(event.warp, call.mask & warp.occupied,
                          (call.mask & warp.occupied) == warp.occupied);
  }
}

void WaitChecker::report_missed(const WarpEvent& event) {
  Warp& warp = warps_[event.warp];
  const int lane = std::countr_zero(warp.missed & event.lanes);
  const Call& call = warp.calls[lane];
  findings_.add({Finding::Kind::MissedWarpCall,
                 {event.block, event.thread(call.caller), call.site},
                 Party{event.block, event.thread(lane), event.site},
                 call.mask});
  warp.missed &= ~event.lanes;
}

void WaitChecker::report_waiting_elsewhere(int64_t block, int number, int caller, uint32_t lanes) {
  const Warp& warp = warps_[number];
  const int lane = std::countr_zero(lanes);
  const std::optional<int> site = has_lane(warp.at_call, lane)
                                      ? warp.calls[lane].site
                                      : first_at_barrier_.value_or(Party{}).site;
  findings_.add({Finding::Kind::MissedWarpCall,
                 {block, number * warp_size + caller, warp.calls[caller].site},
                 Party{block, number * warp_size + lane, site},
                 warp.calls[caller].mask});
}

void WaitChecker::report_deadlocks(int64_t block) {
  for (int number = 0; number < std::ssize(warps_); ++number) {
    const Warp& warp = warps_[number];
    for_each_lane(warp.at_call, [&](int caller) {
      if (const uint32_t others = warp.calls[caller].mask & warp.at_call & ~group_of(warp, caller))
        report_waiting_elsewhere(block, number, caller, others);
    });
  }
}

} // namespace ws::runtime
