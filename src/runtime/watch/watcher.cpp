#include "runtime/watch/watcher.h"

#include "runtime/cpu_launch.h"
#include "runtime/watch/lanes.h"
#include "support/text.h"

namespace ws::runtime {
namespace {

/// A block that may be waiting for a later one lets that run, this often.
constexpr int64_t polls_in_a_turn = 1024;
constexpr int64_t events_until_stuck = 1 << 22;

} // namespace

Watcher::Watcher(const EventPlan& plan, const LaunchShape& shape, std::vector<WatchedArray> arrays,
                 WatchOptions options)
    : EventReceiver{}, plan_(plan), threads_(volume(shape.block)), options_(options),
      regions_(plan, shape, std::move(arrays)), ordering_(volume(shape.grid), threads_),
      tallies_(options.profiles ? plan.sites.size() : 0) {
  // No exception can pass through the kernel's code.
  receive = [](EventReceiver* receiver, int64_t block, int32_t site, int32_t warp, uint32_t lanes,
               const uint64_t* values) {
    auto& self = *static_cast<Watcher*>(receiver);
    try {
      self.dispatch({block, site, warp, lanes, values});
    } catch (...) {
      self.failure_ = std::current_exception();
    }
  };
  if (!options.checks) return;
  shadow_bytes_ = regions_.shadow_bytes(
      plan.is_cooperative ? std::min(volume(shape.grid), max_blocks_together) : 1);
  require_room(2 * sizeof(int64_t) * std::min(volume(shape.grid), max_array_size));
  regions_.add_shadows();
}

void Watcher::require_room(size_t bytes) const {
  if (shadow_bytes_ + bytes > options_.memory_limit)
    throw OutOfMemory(concat(
        "checking this launch may take ", shadow_bytes_ + bytes, " bytes, and the limit is ",
        options_.memory_limit,
        ". Check a smaller one, or raise checking(memory_limit=) or WARPSMITH_CHECK_MEMORY"));
}

void Watcher::enter(int64_t block) {
  if (plan_.is_cooperative) memory_.catch_up();
  const int64_t slot = plan_.is_cooperative ? block : 0;
  if (!blocks_.contains(slot))
    blocks_.emplace(slot, Block{{plan_, threads_, ordering_, findings_}});
  block_ = &blocks_.at(slot);
  if (block_->order.number != block) block_->waits.start_block();
  ordering_.enter(block_->order, block);
}

void Watcher::dispatch(const WarpEvent& event) {
  const EventSite& site = plan_.sites[event.site];
  const bool may_poll =
      site.kind == EventKind::Load || (site.kind == EventKind::Atomic && site.detail != 0);
  if (plan_.is_cooperative && may_poll && ++polls_ % polls_in_a_turn == 0) let_other_blocks_run();
  if (site.kind == EventKind::Store || site.kind == EventKind::Start) events_since_store_ = 0;
  else if (++events_since_store_ % events_until_stuck == 0)
    is_stuck_ = failure_ || std::ranges::any_of(findings_.all, &Finding::is_fault);
  if (failure_) return;
  if (!block_ || block_->order.number != event.block) enter(event.block);
  if (site.kind == EventKind::Declare) return regions_.declare(block_->regions, event);
  if (site.kind == EventKind::Line) return tally_line(event, site, tallies_[event.site]);
  if (options_.profiles && site.kind >= EventKind::Load && site.kind <= EventKind::Atomic)
    tally_access(event, site, regions_, block_->regions, tallies_[event.site]);
  if (options_.checks) check(event, site);
}

void Watcher::check(const WarpEvent& event, const EventSite& site) {
  WaitChecker& waits = block_->waits;
  if (ordering_.now() > Ordering::max_time)
    throw LaunchError("a launch that is checked can synchronise at most 2**32 times");
  if (ordering_.has_fences()) require_room(ordering_.bytes());
  switch (site.kind) {
  case EventKind::Start: return;
  case EventKind::Fence:
    memory_.catch_up();
    return ordering_.fence(event.warp, event.lanes, site.detail != 0);
  case EventKind::BarrierArrive: return waits.arrive_at_barrier(event);
  case EventKind::BarrierDepart: return waits.leave_barrier(event);
  case EventKind::WarpArrive: return waits.arrive_at_warp_call(event);
  case EventKind::WarpDepart:
    if (site.detail == 0) memory_.catch_up();
    return waits.leave_warp_call(event);
  case EventKind::AbsentValue: {
    const int lane = std::countr_zero(event.lanes);
    const AbsentValue value{static_cast<uint32_t>(event.value(0, lane))};
    return findings_.add({.kind = Finding::Kind::AbsentValue,
                          .first = {event.block, event.thread(value.reader()), value.site()},
                          .second = Party{event.block, event.thread(lane), event.site},
                          .lane = value.source()});
  }
  case EventKind::NegativeIndex: {
    const int lane = std::countr_zero(event.lanes);
    return findings_.add({.kind = Finding::Kind::NegativeIndex,
                          .first = {event.block, event.thread(lane), event.site},
                          .index = {static_cast<int64_t>(event.value(0, lane))}});
  }
  default:
    if (plan_.roots[site.roots[0]].space != MemoryRoot::Space::Local) waits.note_life(event);
    memory_.check(event, site, block_->regions);
  }
}

void Watcher::finish() {
  if (failure_) std::rethrow_exception(failure_);
  for (auto& [slot, block] : blocks_) block.waits.report_deadlocks(block.order.number);
}

size_t Watcher::resident_bytes() const {
  return block_ ? regions_.resident_bytes(block_->regions) + ordering_.bytes() : 0;
}

} // namespace ws::runtime
