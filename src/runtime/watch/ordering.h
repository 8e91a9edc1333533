#pragma once

#include "runtime/watch/handoffs.h"
#include "types/launch_shape.h"

#include <memory>

namespace ws::runtime {

/// Happens-before, for a launch whose blocks run one at a time. One clock moves on at every
/// synchronisation and change of block, so a time also says which block was running.
class Ordering {
public:
  /// What threads have learnt through atomics, and what their fences have made ready to hand on.
  struct Knowledge {
    Handoffs::Node acquired = 0;
    Handoffs::Node for_device = 0;
    Handoffs::Node for_block = 0;
  };

  struct Warp {
    uint64_t synced = 0; ///< When all its lanes last were.
    /// Empty until only some are: for each lane, up to when it has seen each other's accesses.
    std::vector<std::array<uint64_t, warp_size>> seen = {};
    std::array<Knowledge, warp_size> lanes = {};
    bool has_knowledge = false;
  };

  struct Block {
    int64_t number = -1;
    uint64_t started = 0;
    uint64_t synced = 0;
    int64_t grid_syncs = 0;
    Knowledge knowledge = {};
    std::vector<Warp> warps = {};
  };

  explicit Ordering(int64_t threads) : warp_count_((threads + warp_size - 1) / warp_size) {}

  /// Makes `block` the running one. If its number is another, it starts anew.
  void enter(Block& block, int64_t number);
  void sync_warp(int warp, uint32_t lanes, bool is_whole);
  void sync_block(bool spans_grid);
  void fence(int warp, uint32_t lanes, bool spans_device);
  void atomic(int thread, uintptr_t address, bool is_shared, bool is_result_used);

  uint64_t now() const { return now_; }
  uint64_t block_started() const { return block_->started; }
  uint64_t block_synced() const { return block_->synced; }
  int64_t block_at(uint64_t time) const;
  bool is_in_own_block(uint64_t time) const {
    return time >= turn_started_ || (time >= block_->started && block_at(time) == block_->number);
  }
  /// Whether all lanes of the warp know the same of other threads.
  bool is_uniform(int warp) const {
    return block_->warps[warp].seen.empty() && !block_->warps[warp].has_knowledge;
  }
  bool has_fences() const { return has_fences_; }

  /// Whether what thread `other` did at `time` happens before what `thread` does now.
  /// Unless `is_exact`, it may miss a long chain of hand-offs.
  bool knows(int thread, int other, uint64_t time, bool is_exact) {
    if (time < grid_synced_) return true;
    if (is_in_own_block(time)) {
      if (other == thread || time < block_->synced) return true;
      const Warp& warp = block_->warps[thread / warp_size];
      if (other / warp_size == thread / warp_size &&
          (time < warp.synced ||
           (!warp.seen.empty() && time < warp.seen[thread % warp_size][other % warp_size])))
        return true;
    }
    return has_fences_ && knows_by_handoff(thread, other, time, is_exact);
  }

  size_t bytes() const;

private:
  /// What has been released to the atomics on one address.
  struct Released {
    Handoffs::Node for_device = 0;
    Handoffs::Node for_block = 0;
    int64_t block = -1;
    std::pair<Handoffs::Node, Handoffs::Node> last = {}; ///< What the latest atomic added.
  };

  bool knows_by_handoff(int thread, int other, uint64_t time, bool is_exact);
  void merge(Knowledge& into, const Knowledge& from);

  int64_t warp_count_;
  uint64_t now_ = 0;
  uint64_t turn_started_ = 0;
  uint64_t grid_synced_ = 0;
  int64_t grid_syncs_ = 0;
  Block* block_ = nullptr;
  std::vector<std::pair<uint64_t, int64_t>> turns_; ///< When each block took over.
  bool has_fences_ = false;
  Handoffs handoffs_;
  std::unordered_map<uintptr_t, Released> released_;
};

} // namespace ws::runtime
