#pragma once

#include "runtime/watch/ordering.h"

#include <span>

namespace ws::runtime {

/// One access, as the shadow remembers it. All zeros is none.
struct Stamp {
  enum Kind : uint8_t { Read, Write, Atomic };

  uint64_t time : 33;
  uint64_t thread : 10;
  uint64_t site : 16;
  uint64_t kind : 2;
  uint64_t is_rewrite : 1; ///< The thread had just stored another value there.
  uint64_t others : 2;     ///< In a cell's first stamp: how many more it has.
};

/// The latest accesses to each granule of some memory. A cell keeps at most two stamps of a kind:
/// the oldest that is not known to be past, and the one that is farthest from it among lanes, warps
/// and blocks. Whoever then conflicts with any access of that kind is almost sure to with one of
/// these.
///
/// Each position in the cells is a plane of its own, whose pages are used only if they are needed.
class Shadow {
public:
  static constexpr int max_stamps = 4;
  using Stamps = std::array<Stamp, max_stamps>;

  Shadow(size_t bytes, int granule);
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow();

  /// The most memory that one of these can come to use.
  static size_t bytes_for(size_t bytes, int granule) {
    return (bytes / granule + 2) * max_stamps * sizeof(Stamp);
  }
  size_t resident_bytes() const;

  size_t cell_of(size_t offset) const { return offset >> shift_; }
  Stamp& first(size_t cell) { return planes_[cell]; }
  Stamp& second(size_t cell) { return planes_[cells_ + cell]; }

  /// Records `access` in a cell that is not empty, and returns the stamps that it races with. An
  /// atomic that `sees_others` has its result used, and so comes after the cell's earlier atomics.
  std::span<const Stamp> update(size_t cell, Stamp access, bool sees_others, Ordering& ordering,
                                Stamps& races);

private:
  int shift_;
  size_t cells_;
  Stamp* planes_;
};

} // namespace ws::runtime
