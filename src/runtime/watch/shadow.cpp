#include "runtime/watch/shadow.h"

#include <algorithm>
#include <bit>
#include <sys/mman.h>
#include <unistd.h>

namespace ws::runtime {
namespace {

static_assert(sizeof(Stamp) == sizeof(uint64_t));

/// 0 within a warp, 1 within a block, and 2 between blocks.
int distance(Stamp a, Stamp b, const Ordering& ordering) {
  const bool is_own = ordering.is_in_own_block(a.time);
  if (is_own != ordering.is_in_own_block(b.time)) return 2;
  if (!is_own && ordering.block_at(a.time) != ordering.block_at(b.time)) return 2;
  return a.thread / warp_size == b.thread / warp_size ? 0 : 1;
}

} // namespace

Shadow::Shadow(size_t bytes, int granule, bool spills)
    : spills(spills), shift_(std::countr_zero(static_cast<unsigned>(granule))),
      cells_(bytes / granule + 2),
      planes_(static_cast<Stamp*>(mmap(nullptr, bytes_for(bytes, granule), PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (planes_ == MAP_FAILED) throw std::bad_alloc();
}

Shadow::~Shadow() { munmap(planes_, cells_ * max_stamps * sizeof(Stamp)); }

void Shadow::expect_full_use() {
  // This is MADV_POPULATE_WRITE. Linux before 5.14 refuses it, which only costs time.
  constexpr int populate = 23;
  madvise(planes_, cells_ * sizeof(Stamp), populate);
}

size_t Shadow::resident_bytes() const {
  const size_t bytes = cells_ * max_stamps * sizeof(Stamp);
  std::vector<unsigned char> pages(bytes / getpagesize() + 1);
  mincore(planes_, bytes, pages.data());
  return getpagesize() *
         std::ranges::count_if(pages, [](unsigned char page) { return (page & 1) != 0; });
}

std::vector<Stamp>* Shadow::spill_list(size_t cell) {
  if (!spills || (spilled_.size() == max_spilling_cells && !spilled_.contains(cell)))
    return nullptr;
  std::vector<Stamp>& list = spilled_[cell];
  // The cell has been started afresh since the list was used.
  if (planes_[cell].has_spilled == 0) list.clear();
  return &list;
}

std::span<const Stamp> Shadow::update(size_t cell, Stamp access, bool sees_others,
                                      Ordering& ordering, Stamps& races) {
  size_t race_count = 0;
  const auto is_superseded = [&](Stamp old) {
    const bool conflicts = access.kind == Stamp::Write || access.kind != old.kind;
    if (sees_others && !conflicts) return true;
    // Otherwise the answer only frees a stamp, which is not worth a search of every hand-off.
    const bool is_past =
        ordering.knows(access.thread, static_cast<int>(old.thread), old.time, conflicts);
    if (!is_past && conflicts) races[race_count++] = old;
    return is_past && (access.kind == Stamp::Write || access.kind == old.kind);
  };

  std::array<Stamp, max_stamps + 1> kept; // NOLINT(*-member-init): the first `count` are set
  std::array<size_t, 2> peers{};
  size_t count = 0;
  size_t peer_count = 0;
  bool is_covered = false;
  for (size_t at = 0, last = planes_[cell].others; at <= last; ++at) {
    const Stamp old = planes_[at * cells_ + cell];
    if (is_superseded(old)) continue;
    // Whatever races with this would race with the write that the thread has just made.
    is_covered |=
        old.kind == Stamp::Write && old.thread == access.thread && old.time == access.time;
    if (old.kind == access.kind) peers[peer_count++] = count;
    kept[count++] = old;
  }
  std::vector<Stamp>* list = planes_[cell].has_spilled != 0 ? spill_list(cell) : nullptr;
  if (list)
    std::erase_if(*list, [&](Stamp old) {
      // Asking of each peer would cost more than keeping it.
      return (old.kind != access.kind || sees_others) && is_superseded(old);
    });

  Stamp dropped = access;
  if (peer_count == 2) {
    if (distance(kept[peers[0]], access, ordering) >=
        distance(kept[peers[0]], kept[peers[1]], ordering))
      std::swap(kept[peers[1]], dropped);
  } else if (is_covered || count < max_stamps) {
    if (!is_covered) kept[count++] = access;
    dropped.time = 0;
  } else {
    std::swap(kept[max_stamps - 1], dropped);
  }
  if (dropped.time != 0 && dropped.kind != Stamp::Write) {
    if (!list) list = spill_list(cell);
    if (list && list->size() < max_spilled_in_a_cell) list->push_back(dropped);
  }
  kept[0].others = count - 1;
  kept[0].has_spilled = list && !list->empty() ? 1 : 0;
  for (size_t at = 0; at < count; ++at) planes_[at * cells_ + cell] = kept[at];
  return std::span(races).first(race_count);
}

} // namespace ws::runtime
