#pragma once

#include "runtime/watch/handoffs.h"
#include "types/launch_shape.h"

#include <algorithm>
#include <unordered_map>

namespace ws::runtime {

/// Happens-before, for a launch whose blocks run one at a time. One clock moves on at every
/// synchronisation and change of block, so a time also says which block was running.
class Ordering {
public:
  using Node = Handoffs::Node;

  /// What a fence has made ready to hand on.
  struct Published {
    Node node = 0;
    /// Other lanes took the fence at once, and share the node. It is narrowed before it is used.
    bool is_shared = false;

    bool operator==(const Published&) const = default;
  };

  /// What has been released to the atomics on one address.
  struct Released {
    Node node = 0;
    std::vector<std::pair<uint32_t, Node>> history = {}; ///< When each part was added.
  };

  struct Knowledge {
    Node acquired = 0; ///< Through atomics.
    Published for_device = {};
    Published for_block = {};
    /// These keep a thread that spins on one address from adding nodes in each round.
    uintptr_t polled = 0;
    Node before_polling = 0;
    Node last_taken = 0;
    uintptr_t released_to = 0;
    /// Where it last acquired from, and how many releases that had had.
    const Released* source = nullptr;
    size_t releases_seen = 0;
  };

  struct Warp {
    uint32_t synced = 0; ///< When all its lanes last were.
    /// Empty until only some are: for each lane, up to when it has seen each other's accesses.
    std::vector<std::array<uint32_t, warp_size>> seen = {};
    std::array<Knowledge, warp_size> lanes = {};
    bool has_knowledge = false;
  };

  struct Block {
    int64_t number = -1;
    uint32_t started = 0;
    uint32_t synced = 0;
    int64_t grid_syncs = 0;
    Knowledge knowledge = {};
    std::vector<Warp> warps = {};
    /// For its own threads alone: in shared memory, or after a fence for the block.
    std::unordered_map<uintptr_t, Released> released = {};
  };

  /// Each event moves the clock by far less than the room that this leaves.
  static constexpr uint32_t max_time = UINT32_MAX - 1024;

  Ordering(int64_t blocks, int64_t threads)
      : warp_count_((threads + warp_size - 1) / warp_size), handoffs_(blocks) {}

  /// Makes `block` the running one. If its number is another, it starts anew.
  void enter(Block& block, int64_t number);
  void sync_warp(int warp, uint32_t lanes, bool is_whole);
  void sync_block(bool spans_grid);
  void fence(int warp, uint32_t lanes, bool spans_device);
  void atomic(int thread, uintptr_t address, bool is_shared, bool is_result_used);

  uint64_t now() const { return now_; }
  /// What the block did before this time is past for all its threads.
  uint64_t block_settled() const { return std::max(block_->started, block_->synced); }
  uint64_t grid_settled() const { return grid_synced_; }
  uint64_t turn_started() const { return turn_started_; }
  uint64_t block_started() const { return block_->started; }
  int64_t block_at(uint64_t time) const;
  bool is_in_own_block(uint64_t time) const {
    return time >= turn_started_ || (time >= block_->started && block_at(time) == block_->number);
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
  bool knows_by_handoff(int thread, int other, uint64_t time, bool is_exact);
  /// All that these lanes have published.
  Node gather(const Warp& warp, uint32_t lanes, Published Knowledge::* scope);
  /// All that these lanes know, and `others`.
  Knowledge pooled(const Warp& warp, uint32_t lanes, const Knowledge& others);
  Node node_of_fence(int warp, uint32_t lanes);
  bool knows_by_next_release(const Knowledge& own, const Handoffs::Access& access) const;
  void acquire(Knowledge& own, uintptr_t address, bool is_shared);
  void release(Released& released, Node own, Node common);

  int64_t warp_count_;
  uint32_t now_ = 0;
  uint32_t turn_started_ = 0;
  uint32_t grid_synced_ = 1;
  int64_t grid_syncs_ = 0;
  Block* block_ = nullptr;
  std::vector<std::pair<uint64_t, int64_t>> turns_; ///< When each block took over.
  bool has_fences_ = false;
  Handoffs handoffs_;
  size_t releases_ = 0;
  std::unordered_map<uintptr_t, Released> released_;
};

} // namespace ws::runtime
