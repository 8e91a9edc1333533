#include "runtime/watch/memory_checker.h"

#include "runtime/watch/lanes.h"

#include <utility>

namespace ws::runtime {
namespace {

/// That is 10 MB.
constexpr size_t max_logged = 1 << 15;

Stamp::Kind kind_of(EventKind kind) {
  if (kind == EventKind::Atomic) return Stamp::Atomic;
  return kind == EventKind::Store || kind == EventKind::ClaimStorage ? Stamp::Write : Stamp::Read;
}

class AccessChecker {
public:
  AccessChecker(const WarpEvent& event, const EventPlan& plan, Ordering& ordering,
                Findings& findings)
      : event_(event), plan_(plan), site_(plan.sites[event.site]), ordering_(ordering),
        findings_(findings), stamp_{.time = ordering.now(),
                                    .thread = 0,
                                    .site = static_cast<uint64_t>(event.site),
                                    .kind = kind_of(site_.kind),
                                    .is_rewrite = 0,
                                    .others = 0,
                                    .has_spilled = 0} {}

  /// Calls `visit(lane, count)` for each stretch of lanes whose elements lie side by side.
  template <typename Visit> void for_each_run(const Visit& visit) const {
    const uint64_t* addresses = event_.values;
    const auto bytes = static_cast<uint64_t>(site_.bytes);
    if (event_.lanes == UINT32_MAX && site_.kind <= EventKind::Atomic) {
      uint64_t gaps = 0;
      for (int lane = 1; lane < warp_size; ++lane)
        gaps |= addresses[lane] - addresses[lane - 1] - bytes;
      if (gaps == 0) return visit(0, warp_size);
    }
    for (uint64_t lanes = lanes_to_check(); lanes != 0;) {
      const int first = std::countr_zero(lanes);
      int end = first + 1;
      while ((lanes >> end & 1) != 0 && addresses[end] == addresses[end - 1] + bytes) ++end;
      visit(first, end - first);
      lanes &= UINT64_MAX << end;
    }
  }

  bool is_within(const Region& region, int first, int count) const {
    return region.contains(event_.value(0, first)) &&
           region.contains(event_.value(0, first + count - 1));
  }

  /// All but the check for races.
  void note_bytes(const Region& region, int first, int count) {
    const uintptr_t address = event_.value(0, first);
    const size_t bytes = static_cast<size_t>(count) * site_.bytes;
    if (site_.kind > EventKind::Atomic) return;
    if (region.footprint) region.footprint->add(event_.site, {address, address + bytes});
    if (!region.written) return;
    if (site_.kind == EventKind::Store) return region.written->add(address, bytes);
    if (site_.copies_padding || region.written->has(address, bytes)) return;
    constexpr auto kind = Finding::Kind::UninitializedRead;
    for (int lane = first; lane < first + count; ++lane)
      if (!region.written->has(event_.value(0, lane), site_.bytes))
        findings_.add(kind, event_.site, 0,
                      [&] { return located({kind, own_party(lane)}, region, lane); });
  }

  void check_races(Region& region, int first, int count) {
    if (!region.shadow) return;
    Shadow& shadow = *region.shadow;
    // Whatever is older is past for every thread that can come here.
    const uint64_t earliest =
        region.is_shared() ? ordering_.block_settled() : ordering_.grid_settled();
    const size_t offset = region.offset_of(event_.value(0, first));
    const size_t cell = shadow.cell_of(offset);
    const bool has_a_cell_each =
        site_.bytes == region.granule && cell == shadow.cell_of(offset + site_.bytes - 1);
    const bool is_handoff = site_.kind == EventKind::Atomic && ordering_.has_fences();
    const Stamp leading = stamp_.after(event_.thread(first));
    Stamp* cells = &shadow.first(cell);
    int at = 0;
    if (has_a_cell_each && !is_handoff) {
      for (; at < count && cells[at].time < earliest; ++at) cells[at] = leading.after(at);
      // A thread updates an element that it alone has just read.
      Stamp own_read = leading;
      own_read.kind = Stamp::Read;
      for (; at < count && stamp_.kind == Stamp::Write && cells[at].is_like(own_read.after(at));
           ++at)
        cells[at] = leading.after(at);
    }
    for (; at < count; ++at) {
      const int lane = first + at;
      if (is_handoff)
        ordering_.atomic(event_.thread(lane), event_.value(0, lane), region.is_shared(),
                         sees_others());
      if (has_a_cell_each && cells[at].time < earliest) cells[at] = leading.after(at);
      else if (!has_a_cell_each || !stamp_quickly(region, cell + at, leading.after(at)))
        stamp_fully(region, lane, leading.after(at), earliest);
    }
  }

private:
  /// Of lanes that read one address and always know the same, the first and the last speak for the
  /// rest.
  uint32_t lanes_to_check() const {
    if (std::has_single_bit(event_.lanes)) return event_.lanes;
    if (site_.kind == EventKind::ClaimStorage) return event_.lanes & -event_.lanes;
    if (stamp_.kind != Stamp::Read || plan_.orders_finely) return event_.lanes;
    uint32_t like_next = 0;
    for (int lane = 0; lane + 1 < warp_size; ++lane)
      like_next |= static_cast<uint32_t>(event_.value(0, lane) == event_.value(0, lane + 1))
                   << lane;
    like_next &= event_.lanes & event_.lanes >> 1;
    return event_.lanes & ~(like_next & like_next << 1);
  }

  bool sees_others() const { return site_.kind == EventKind::Atomic && site_.detail != 0; }

  /// Does what Shadow::update would, in the commonest cases.
  bool stamp_quickly(const Region& region, size_t cell, Stamp access) {
    Stamp& first = region.shadow->first(cell);
    Stamp& second = region.shadow->second(cell);
    if (first.thread == access.thread && first.time >= ordering_.turn_started()) {
      if (first.others != 0 || first.has_spilled != 0 ||
          (first.kind == Stamp::Write && access.kind == Stamp::Write))
        return false;
      if (access.kind == Stamp::Write || access.kind == first.kind) return first = access, true;
      return first.kind == Stamp::Write && first.time == access.time;
    }
    // The first stamp is not past, and no two can be further apart than it and this one.
    if (access.kind == Stamp::Write || access.kind != first.kind || first.others > 1 ||
        (first.others == 1 && second.kind != access.kind) || plan_.orders_finely || sees_others())
      return false;
    if (region.is_shared() ? first.thread / warp_size == access.thread / warp_size
                           : first.time >= ordering_.block_started())
      return false;
    first.others = 1;
    second = access;
    return true;
  }

  void stamp_fully(const Region& region, int lane, Stamp stamp, uint64_t earliest) {
    Shadow& shadow = *region.shadow;
    const uintptr_t address = event_.value(0, lane);
    const size_t offset = region.offset_of(address);
    for (size_t cell = shadow.cell_of(offset), last = shadow.cell_of(offset + site_.bytes - 1);
         cell <= last; ++cell) {
      Stamp& first = shadow.first(cell);
      if (first.time < earliest) {
        first = stamp;
        continue;
      }
      if (site_.kind == EventKind::Store && first.kind == Stamp::Write &&
          first.thread == stamp.thread && first.time == stamp.time)
        stamp.is_rewrite = first.is_rewrite != 0 || !stores(lane, as_pointer(address)) ? 1 : 0;
      Shadow::Stamps races; // NOLINT(*-member-init): only what `update` returns is read
      for (const Stamp other : shadow.update(cell, stamp, sees_others(), ordering_, races))
        if (site_.kind != EventKind::LeaveStorage) report_race(other, region, lane);
    }
  }

  static const void* as_pointer(uintptr_t address) {
    return reinterpret_cast<const void*>(address); // NOLINT(*-no-int-to-ptr)
  }

  bool stores(int lane, const void* value) const {
    return std::memcmp(&event_.values[warp_size + lane], value, site_.bytes) == 0;
  }

  bool stores_the_same(Stamp other, int lane) const {
    if (site_.kind != EventKind::Store || other.kind != Stamp::Write || other.is_rewrite != 0)
      return false;
    // The stores of this very event are not in memory yet.
    const int other_lane = static_cast<int>(other.thread) - event_.thread(0);
    const bool is_pending = other.site == stamp_.site && other.time == stamp_.time &&
                            other_lane >= 0 && other_lane < lane &&
                            has_lane(event_.lanes, other_lane) &&
                            event_.value(0, other_lane) == event_.value(0, lane);
    return stores(lane, is_pending ? &event_.values[warp_size + other_lane]
                                   : as_pointer(event_.value(0, lane)));
  }

  void report_race(Stamp other, const Region& region, int lane) {
    const Finding::Kind kind =
        stores_the_same(other, lane) ? Finding::Kind::SameValueStores : Finding::Kind::Race;
    const auto site = static_cast<int>(other.site);
    findings_.add(kind, site, event_.site, [&] {
      return located({kind,
                      {ordering_.block_at(other.time), static_cast<int>(other.thread), site},
                      own_party(lane)},
                     region, lane);
    });
  }

  Party own_party(int lane) const { return {event_.block, event_.thread(lane), event_.site}; }

  Finding located(Finding finding, const Region& region, int lane) const {
    finding.space = region.space;
    finding.byte_offset = static_cast<int64_t>(event_.value(0, lane) - region.first);
    const int first_row = site_.kind == EventKind::Store ? 2 : 1;
    for (int axis = 0; axis < site_.rank; ++axis)
      finding.index.push_back(static_cast<int64_t>(event_.value(first_row + axis, lane)));
    return finding;
  }

  const WarpEvent& event_;
  const EventPlan& plan_;
  const EventSite& site_;
  Ordering& ordering_;
  Findings& findings_;
  Stamp stamp_;
};

} // namespace

void MemoryChecker::check(const WarpEvent& event, const EventSite& site, Regions::Block& block) {
  Region* region = site.roots.size() == 1
                       ? regions_.of_root(block, event.warp, site.roots[0])
                       : regions_.find(block, event, event.value(0, std::countr_zero(event.lanes)));
  const bool is_read = site.kind == EventKind::Load;
  const bool is_known = region && site.roots.size() == 1;
  const bool needs_bytes =
      !is_known || region->footprint || (region->written && !region->written->has_all());
  if (is_known && !needs_bytes && !region->shadow) return;
  const bool may_be_logged = is_known && region->is_shared() &&
                             (is_read || (site.kind == EventKind::Atomic && !plan_.orders_finely));
  if (may_be_logged && region->last_used < ordering_.block_settled()) region->only_kind = site.kind;
  const bool is_logged = may_be_logged && region->only_kind == site.kind;
  if (is_logged) log(*region, event);
  else if (!is_known || region->is_shared() ||
           (site.kind == EventKind::Atomic && plan_.orders_finely))
    catch_up();
  for (const int root : site.roots)
    if (Region* touched = regions_.of_root(block, event.warp, root)) {
      touched->last_used = ordering_.now();
      if (!is_logged) touched->only_kind.reset();
    }
  if (is_logged && !needs_bytes) return;

  AccessChecker checker(event, plan_, ordering_, findings_);
  const auto check_run = [&](int first, int count) {
    if (needs_bytes) checker.note_bytes(*region, first, count);
    if (!is_logged) checker.check_races(*region, first, count);
  };
  checker.for_each_run([&](int first, int count) {
    if (region && checker.is_within(*region, first, count)) return check_run(first, count);
    for (int lane = first; lane < first + count; ++lane)
      if (region = regions_.find(block, event, event.value(0, lane)); region) check_run(lane, 1);
  });
}

void MemoryChecker::log(Region& region, const WarpEvent& event) {
  if (logged_ == max_logged || log_time_ != ordering_.now()) catch_up();
  log_time_ = ordering_.now();
  if (logged_ == log_.size()) log_.emplace_back();
  LoggedAccess& entry = log_[logged_++];
  entry.region = &region;
  entry.event = event;
  std::copy_n(event.values, warp_size, entry.addresses.begin());
}

void MemoryChecker::replay_log() {
  const size_t count = std::exchange(logged_, 0);
  if (log_time_ < ordering_.block_settled()) return;
  for (LoggedAccess& entry : std::span(log_).first(count)) {
    entry.event.values = entry.addresses.data();
    AccessChecker checker(entry.event, plan_, ordering_, findings_);
    checker.for_each_run([&](int first, int lanes) {
      if (checker.is_within(*entry.region, first, lanes))
        checker.check_races(*entry.region, first, lanes);
    });
  }
}

} // namespace ws::runtime
