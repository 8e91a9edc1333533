#include "runtime/watch/ordering.h"

#include "runtime/watch/lanes.h"

#include <algorithm>
#include <utility>

namespace ws::runtime {
namespace {

constexpr size_t steps_in_a_glance = 16;

} // namespace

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

void Ordering::merge(Knowledge& into, const Knowledge& from) {
  into = {handoffs_.join(into.acquired, from.acquired),
          handoffs_.join(into.for_device, from.for_device),
          handoffs_.join(into.for_block, from.for_block)};
}

void Ordering::sync_warp(int number, uint32_t lanes, bool is_whole) {
  Warp& warp = block_->warps[number];
  ++now_;
  if (warp.has_knowledge) {
    Knowledge all;
    for_each_lane(lanes, [&](int lane) { merge(all, warp.lanes[lane]); });
    for_each_lane(lanes, [&](int lane) { warp.lanes[lane] = all; });
  }
  if (is_whole) {
    warp.synced = now_;
    return warp.seen.clear();
  }
  warp.seen.resize(warp_size);
  std::array<uint64_t, warp_size> all{};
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
    for (const Knowledge& lane : warp.lanes) merge(block_->knowledge, lane);
    warp = {};
  }
}

void Ordering::fence(int number, uint32_t lanes, bool spans_device) {
  Warp& warp = block_->warps[number];
  has_fences_ = warp.has_knowledge = true;
  ++now_;
  Handoffs::Node acquired = block_->knowledge.acquired;
  for_each_lane(lanes,
                [&](int lane) { acquired = handoffs_.join(acquired, warp.lanes[lane].acquired); });
  // After a sync of only some lanes, a fence also covers what those did before it.
  for (int other = 0; other < warp_size && !warp.seen.empty(); ++other) {
    uint64_t time = 0;
    for_each_lane(lanes, [&](int lane) { time = std::max(time, warp.seen[lane][other]); });
    if (time > 0 && !has_lane(lanes, other))
      acquired = handoffs_.add({block_->number, number, 1U << other, time}, now_, acquired);
  }
  const Handoffs::Node node = handoffs_.add(
      {block_->number, number, lanes, now_, warp.synced, block_->synced}, now_, acquired);
  for_each_lane(lanes, [&](int lane) {
    warp.lanes[lane].for_block = node;
    if (spans_device) warp.lanes[lane].for_device = node;
  });
}

void Ordering::atomic(int thread, uintptr_t address, bool is_shared, bool is_result_used) {
  Warp& warp = block_->warps[thread / warp_size];
  Knowledge& own = warp.lanes[thread % warp_size];
  const Knowledge& common = block_->knowledge;
  const std::pair offered(own.for_block, common.for_block);
  if (offered == decltype(offered){} && (!is_result_used || !released_.contains(address))) return;
  Released& released = released_[address];
  if (released.block != block_->number)
    released = {is_shared ? 0 : released.for_device, 0, block_->number};
  if (is_result_used) {
    own.acquired =
        handoffs_.join(own.acquired, handoffs_.join(released.for_device, released.for_block));
    warp.has_knowledge = true;
  }
  if (std::exchange(released.last, offered) == offered) return;
  released.for_device =
      handoffs_.join(released.for_device, handoffs_.join(own.for_device, common.for_device));
  released.for_block =
      handoffs_.join(released.for_block, handoffs_.join(own.for_block, common.for_block));
}

bool Ordering::knows_by_handoff(int thread, int other, uint64_t time, bool is_exact) {
  const int64_t block = block_at(time);
  const size_t steps = is_exact ? SIZE_MAX : steps_in_a_glance;
  return handoffs_.covers(block_->knowledge.acquired, block, other, time, false, steps) ||
         handoffs_.covers(block_->warps[thread / warp_size].lanes[thread % warp_size].acquired,
                          block, other, time, true, steps);
}

size_t Ordering::bytes() const {
  constexpr size_t bytes_for_an_address = 64;
  return turns_.capacity() * sizeof turns_[0] + handoffs_.bytes() +
         released_.size() * bytes_for_an_address;
}

} // namespace ws::runtime
