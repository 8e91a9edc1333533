#include "runtime/watch/ordering.h"

#include "runtime/watch/lanes.h"

#include <algorithm>
#include <span>
#include <utility>

namespace ws::runtime {

void Ordering::enter(Block& block, int64_t number) {
  turn_started_ = ++now_;
  turns_.emplace_back(now_, number);
  block_ = &block;
  if (block.number == number) return;
  block = {.number = number, .started = now_, .warps = std::move(block.warps)};
  block.warps.resize(warp_count_);
  // Times from before the block started order nothing in it.
  for (Warp& warp : block.warps)
    if (warp.has_knowledge || !warp.seen.empty()) warp = {};
}

int64_t Ordering::block_at(uint64_t time) const {
  return std::prev(std::ranges::upper_bound(turns_, time, {}, &std::pair<uint64_t, int64_t>::first))
      ->second;
}

Ordering::Node Ordering::gather(const Warp& warp, uint32_t lanes, Published Knowledge::* scope) {
  Node all = 0;
  while (lanes != 0) {
    const Published first = warp.lanes[std::countr_zero(lanes)].*scope;
    const uint32_t alike =
        lanes_where(lanes, [&](int lane) { return warp.lanes[lane].*scope == first; });
    all = handoffs_.join(all, first.is_shared ? handoffs_.narrowed(first.node, alike) : first.node);
    lanes &= ~alike;
  }
  return all;
}

Ordering::Knowledge Ordering::pooled(const Warp& warp, uint32_t lanes, const Knowledge& others) {
  Knowledge all{others.acquired};
  all.source = others.source;
  all.releases_seen = others.releases_seen;
  Node last = 0;
  for_each_lane(lanes, [&](int lane) {
    if (warp.lanes[lane].polled != 0) {
      all.source = warp.lanes[lane].source;
      all.releases_seen = warp.lanes[lane].releases_seen;
    }
    if (std::exchange(last, warp.lanes[lane].acquired) != warp.lanes[lane].acquired)
      all.acquired = handoffs_.join(all.acquired, last);
  });
  all.for_device.node =
      handoffs_.join(others.for_device.node, gather(warp, lanes, &Knowledge::for_device));
  const auto differs = [](const Knowledge& x) { return x.for_block != x.for_device; };
  all.for_block = all.for_device;
  if (differs(others) ||
      lanes_where(lanes, [&](int lane) { return differs(warp.lanes[lane]); }) != 0)
    all.for_block.node =
        handoffs_.join(others.for_block.node, gather(warp, lanes, &Knowledge::for_block));
  return all;
}

void Ordering::sync_warp(int number, uint32_t lanes, bool is_whole) {
  Warp& warp = block_->warps[number];
  ++now_;
  if (warp.has_knowledge) {
    const Knowledge all = pooled(warp, lanes, {});
    for_each_lane(lanes, [&](int lane) { warp.lanes[lane] = all; });
  }
  if (is_whole) {
    warp.synced = now_;
    return warp.seen.clear();
  }
  warp.seen.resize(warp_size);
  std::array<uint32_t, warp_size> all{};
  for_each_lane(lanes, [&](int lane) {
    std::ranges::transform(all, warp.seen[lane], all.begin(), std::ranges::max);
  });
  for_each_lane(lanes, [&](int lane) { all[lane] = now_; });
  for_each_lane(lanes, [&](int lane) { warp.seen[lane] = all; });
}

void Ordering::sync_block(bool spans_grid) {
  block_->synced = ++now_;
  // The first block to go on finds that all the others have arrived.
  if (spans_grid && block_->grid_syncs++ == grid_syncs_) {
    ++grid_syncs_;
    grid_synced_ = now_;
  }
  for (Warp& warp : block_->warps) {
    warp.seen.clear();
    if (!warp.has_knowledge) continue;
    block_->knowledge = pooled(warp, UINT32_MAX, block_->knowledge);
    warp = {};
  }
}

Ordering::Node Ordering::node_of_fence(int number, uint32_t lanes) {
  const Warp& warp = block_->warps[number];
  const int first = std::countr_zero(lanes);
  Node earlier = handoffs_.join(block_->knowledge.acquired, warp.lanes[first].acquired);
  // After a sync of only some lanes, a fence also covers what those did before it.
  for (uint32_t others = warp.seen.empty() ? 0 : UINT32_MAX; others != 0;) {
    const uint32_t time = warp.seen[first][std::countr_zero(others)];
    const uint32_t alike =
        lanes_where(others, [&](int other) { return warp.seen[first][other] == time; });
    if (time > 0) earlier = handoffs_.add({block_->number, number, alike, time}, now_, earlier);
    others &= ~alike;
  }
  return handoffs_.add({block_->number, number, lanes, now_, warp.synced, block_->synced}, now_,
                       earlier);
}

void Ordering::fence(int number, uint32_t lanes, bool spans_device) {
  Warp& warp = block_->warps[number];
  has_fences_ = warp.has_knowledge = true;
  ++now_;
  while (lanes != 0) {
    const int first = std::countr_zero(lanes);
    const uint32_t alike = lanes_where(lanes, [&](int lane) {
      return warp.lanes[lane].acquired == warp.lanes[first].acquired &&
             (warp.seen.empty() || warp.seen[lane] == warp.seen[first]);
    });
    const Published published{node_of_fence(number, alike), !std::has_single_bit(alike)};
    for_each_lane(alike, [&](int lane) {
      Knowledge& own = warp.lanes[lane];
      own.for_block = published;
      if (spans_device) own.for_device = published;
      own.released_to = 0;
    });
    lanes &= ~alike;
  }
}

void Ordering::acquire(Knowledge& own, uintptr_t address, bool is_shared) {
  const auto find_in = [&](const std::unordered_map<uintptr_t, Released>& all) {
    const auto found = all.find(address);
    return found == all.end() ? nullptr : &found->second;
  };
  const Released* far = is_shared ? nullptr : find_in(released_);
  const Released* near = find_in(block_->released);
  const Node taken = handoffs_.join(far ? far->node : 0, near ? near->node : 0);
  if (taken == 0 || taken == own.last_taken) return;
  own.source = far ? far : near;
  own.releases_seen = own.source->history.size();
  // What an address holds only grows, so this covers what was taken from it before.
  if (std::exchange(own.polled, address) != address) own.before_polling = own.acquired;
  own.acquired = handoffs_.join(own.before_polling, own.last_taken = taken);
}

void Ordering::release(Released& released, Node own, Node common) {
  const Node offered = handoffs_.join(own, common);
  if (offered == 0 || (!released.history.empty() && released.history.back().second == offered))
    return;
  released.node = handoffs_.join(released.node, offered);
  released.history.emplace_back(now_, offered);
  ++releases_;
}

void Ordering::atomic(int thread, uintptr_t address, bool is_shared, bool is_result_used) {
  Warp& warp = block_->warps[thread / warp_size];
  Knowledge& own = warp.lanes[thread % warp_size];
  const Knowledge& common = block_->knowledge;
  if (is_result_used) {
    acquire(own, address, is_shared);
    warp.has_knowledge |= own.acquired != 0;
  }
  if ((own.for_block.node | common.for_block.node) == 0 || own.released_to == address) return;
  warp.has_knowledge = true;
  if (own.for_block.is_shared || own.for_device.is_shared) {
    const Knowledge alone = pooled(warp, 1U << thread % warp_size, {});
    own.for_device = alone.for_device;
    own.for_block = alone.for_block;
  }
  own.released_to = address;
  if (!is_shared) release(released_[address], own.for_device.node, common.for_device.node);
  if (is_shared || own.for_block != own.for_device || common.for_block != common.for_device)
    release(block_->released[address], own.for_block.node, common.for_block.node);
}

/// What was done under a lock is covered by one of the next releases of that lock, however long
/// ago. With many locks, vector clocks would each take time in proportion to their number.
bool Ordering::knows_by_next_release(const Knowledge& own, const Handoffs::Access& access) const {
  constexpr ptrdiff_t releases_to_try = 8;
  if (!own.source) return false;
  const auto seen = std::span(own.source->history).first(own.releases_seen);
  const auto next =
      std::ranges::upper_bound(seen, access.time, {}, &std::pair<uint32_t, Node>::first);
  return std::any_of(next, next + std::min(releases_to_try, seen.end() - next),
                     [&](const auto& release) {
                       return handoffs_.covers_at_a_glance(release.second, access) == true;
                     });
}

bool Ordering::knows_by_handoff(int thread, int other, uint64_t time, bool is_exact) {
  const std::array<const Knowledge*, 2> all{
      &block_->warps[thread / warp_size].lanes[thread % warp_size], &block_->knowledge};
  if ((all[0]->acquired | all[1]->acquired) == 0) return false;
  const Handoffs::Access access{block_at(time), other, time};
  const auto is_near = [&](const Knowledge* own) {
    return handoffs_.covers_at_a_glance(own->acquired, access) == true ||
           knows_by_next_release(*own, access);
  };
  const auto covers = [&](const Knowledge* own) { return handoffs_.covers(own->acquired, access); };
  return std::ranges::any_of(all, is_near) || (is_exact && std::ranges::any_of(all, covers));
}

size_t Ordering::bytes() const {
  constexpr size_t bytes_for_an_address = 96;
  return turns_.capacity() * sizeof turns_[0] + handoffs_.bytes() +
         released_.size() * bytes_for_an_address + releases_ * sizeof(uint64_t);
}

} // namespace ws::runtime
