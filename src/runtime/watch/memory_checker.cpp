#include "runtime/watch/memory_checker.h"

#include "runtime/watch/lanes.h"

namespace ws::runtime {
namespace {

Stamp::Kind kind_of(EventKind kind) {
  if (kind == EventKind::Atomic) return Stamp::Atomic;
  return kind == EventKind::Store || kind == EventKind::ClaimStorage ? Stamp::Write : Stamp::Read;
}

class AccessChecker {
public:
  AccessChecker(const WarpEvent& event, const EventSite& site, Ordering& ordering,
                Findings& findings)
      : event_(event), site_(site), ordering_(ordering), findings_(findings),
        stamp_{.time = ordering.now(),
               .thread = 0,
               .site = static_cast<uint64_t>(event.site),
               .kind = kind_of(site.kind),
               .is_rewrite = 0,
               .others = 0} {}

  void run(Regions& regions, Regions::Block& block) {
    Region* region = nullptr;
    for (uint32_t lanes = lanes_to_check(); lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const uintptr_t address = event_.value(0, lane);
      if (!region || !region->contains(address)) {
        region = regions.find(block, event_, address);
        if (region && site_.roots.size() == 1 && !region->shadow && !region->written) return;
      }
      if (!region) continue;
      if (region->written) check_written(*region, lane, address);
      if (site_.kind == EventKind::Atomic && ordering_.has_fences())
        ordering_.atomic(event_.thread(lane), address, region->is_shared(), site_.detail != 0);
      if (region->shadow) check_races(*region, lane, address);
    }
  }

private:
  /// Of lanes that read one address and know the same, the first and the last speak for the rest.
  uint32_t lanes_to_check() const {
    if (site_.kind == EventKind::ClaimStorage) return event_.lanes & -event_.lanes;
    if (stamp_.kind != Stamp::Read || !ordering_.is_uniform(event_.warp)) return event_.lanes;
    uint32_t like_next = 0;
    for (int lane = 0; lane + 1 < warp_size; ++lane)
      like_next |= static_cast<uint32_t>(event_.value(0, lane) == event_.value(0, lane + 1))
                   << lane;
    like_next &= event_.lanes & event_.lanes >> 1;
    return event_.lanes & ~(like_next & like_next << 1);
  }

  void check_written(const Region& region, int lane, uintptr_t address) {
    if (site_.kind == EventKind::Store) return region.written->add(address, site_.bytes);
    if (site_.kind > EventKind::Atomic || site_.copies_padding ||
        region.written->has(address, site_.bytes))
      return;
    constexpr auto kind = Finding::Kind::UninitializedRead;
    findings_.add(kind, event_.site, 0,
                  [&] { return located({kind, own_party(lane)}, region, lane); });
  }

  void check_races(const Region& region, int lane, uintptr_t address) {
    Shadow& shadow = *region.shadow;
    Stamp stamp = stamp_;
    stamp.thread = event_.thread(lane);
    // Shared memory belonged to another block before this one started.
    const uint64_t earliest = region.is_shared() ? ordering_.block_started() : 1;
    const size_t offset = region.offset_of(address);
    for (size_t cell = shadow.cell_of(offset), last = shadow.cell_of(offset + site_.bytes - 1);
         cell <= last; ++cell) {
      Stamp& first = shadow.first(cell);
      if (first.time < earliest) {
        first = stamp;
        continue;
      }
      if (stamp.kind == Stamp::Read && region.is_shared() &&
          shadow.is_widely_read(cell, ordering_.block_synced()))
        continue;
      if (site_.kind == EventKind::Store && first.kind == Stamp::Write &&
          first.thread == stamp.thread && first.time == stamp.time)
        stamp.is_rewrite = first.is_rewrite != 0 || !stores(lane, as_pointer(address)) ? 1 : 0;
      Shadow::Stamps races; // NOLINT(*-member-init): only what `update` returns is read
      for (const Stamp other : shadow.update(cell, stamp, ordering_, races))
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
  const EventSite& site_;
  Ordering& ordering_;
  Findings& findings_;
  Stamp stamp_;
};

} // namespace

void check_access(const WarpEvent& event, const EventSite& site, Regions& regions,
                  Regions::Block& block, Ordering& ordering, Findings& findings) {
  AccessChecker(event, site, ordering, findings).run(regions, block);
}

} // namespace ws::runtime
