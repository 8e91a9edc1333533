#pragma once

#include "abi/events.h"
#include "runtime/watch/footprint.h"
#include "runtime/watch/shadow.h"
#include "runtime/written_bytes.h"

#include <deque>
#include <memory>
#include <optional>

namespace ws::runtime {

/// One of a launch's arrays.
struct WatchedArray {
  size_t word;
  uintptr_t first;
  uintptr_t end;
  uintptr_t allocation;            ///< Where a GPU's copy would be aligned.
  WrittenBytes* written = nullptr; ///< Of device memory that is not yet all written.
  Footprint* footprint = nullptr;  ///< Set if it is wanted.
};

/// A shared array, a warp's copies of a local one, or arguments that overlap.
struct Region {
  MemoryRoot::Space space = MemoryRoot::Space::Argument;
  uintptr_t first = 0;
  size_t bytes = 0;
  uintptr_t allocation = 0;
  bool is_written = false;
  int granule = 8;
  WrittenBytes* written = nullptr;
  WrittenBytes own_written = {};
  std::unique_ptr<Shadow> shadow = {}; ///< Only where there can be a race.
  Footprint* footprint = nullptr;
  uint64_t last_used = 0;
  std::optional<EventKind> only_kind = {}; ///< Of all accesses since the last barrier, if alike.

  bool contains(uintptr_t address) const { return address - first < bytes; }
  bool is_shared() const {
    return space == MemoryRoot::Space::Shared || space == MemoryRoot::Space::DynamicShared;
  }
  /// Cells begin at multiples of the granule.
  size_t offset_of(uintptr_t address) const { return address - (first & -8); }
};

/// Finds the memory that an address is in.
class Regions {
public:
  /// A block's shared and local arrays.
  struct Block {
    std::vector<Region> by_root;
    std::vector<std::vector<Region>> by_warp;
  };

  Regions(const EventPlan& plan, const LaunchShape& shape, std::vector<WatchedArray> arrays);

  /// The most that `add_shadows` and `declare` can come to use, for that many blocks at once.
  size_t shadow_bytes(int64_t blocks) const;
  /// From now on, regions can be checked.
  void add_shadows();
  size_t resident_bytes(const Block& block) const;

  void declare(Block& block, const WarpEvent& event);
  /// Null if the address is in none of the site's roots.
  Region* find(Block& block, const WarpEvent& event, uintptr_t address);
  /// Null for an empty argument.
  Region* of_root(Block& block, int warp, int root) {
    const MemoryRoot::Space space = plan_.roots[root].space;
    if (space == MemoryRoot::Space::Argument) return by_root_[root];
    return space == MemoryRoot::Space::Local ? &block.by_warp[warp][root] : &block.by_root[root];
  }

private:
  size_t bytes_of(const MemoryRoot& root) const;

  const EventPlan& plan_;
  LaunchShape shape_;
  bool has_shadows_ = false;
  std::deque<Region> arguments_;
  std::vector<Region*> by_root_;
};

} // namespace ws::runtime
