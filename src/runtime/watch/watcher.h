#pragma once

#include "runtime/watch/memory_checker.h"
#include "runtime/watch/profiler.h"
#include "runtime/watch/wait_checker.h"

#include <atomic>
#include <map>

namespace ws::runtime {

struct WatchOptions {
  bool checks = false;
  bool profiles = false;
  size_t memory_limit = 0; ///< For the checker's state.
};

/// Receives the events of one launch, whose blocks must run one at a time.
class Watcher : public EventReceiver {
public:
  /// Throws OutOfMemory if checking could need more than the limit.
  Watcher(const EventPlan& plan, const LaunchShape& shape, std::vector<WatchedArray> arrays,
          WatchOptions options);

  /// Whether the launch had better be stopped: it has a fault, and has long been only waiting. Any
  /// thread may ask.
  bool is_stuck() const { return is_stuck_; }
  /// Call this once the launch has ended. Throws whatever stopped the watching.
  void finish();

  const std::vector<Finding>& findings() const { return findings_.all; }
  const std::vector<Tally>& tallies() const { return tallies_; } ///< For each site.
  /// The memory that the checker's state is using.
  size_t resident_bytes() const;

private:
  struct Block {
    WaitChecker waits;
    Ordering::Block order = {};
    Regions::Block regions = {};
  };

  void enter(int64_t block);
  void dispatch(const WarpEvent& event);
  void check(const WarpEvent& event, const EventSite& site);
  void require_room(size_t bytes) const;

  const EventPlan& plan_;
  int64_t threads_;
  WatchOptions options_;
  Regions regions_;
  size_t shadow_bytes_ = 0;
  Ordering ordering_;
  Findings findings_;
  MemoryChecker memory_{plan_, regions_, ordering_, findings_};
  std::vector<Tally> tallies_;
  std::map<int64_t, Block> blocks_; ///< Just one, unless they take turns.
  Block* block_ = nullptr;
  int64_t polls_ = 0;
  int64_t events_since_store_ = 0;
  std::atomic<bool> is_stuck_ = false;
  std::exception_ptr failure_;
};

} // namespace ws::runtime
