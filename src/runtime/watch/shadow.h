#pragma once

#include "runtime/watch/ordering.h"

#include <bit>
#include <span>

namespace ws::runtime {

/// One access, as the shadow remembers it. All zeros is none.
struct Stamp {
  enum Kind : uint8_t { Read, Write, Atomic };

  uint64_t time : 32;
  uint64_t thread : 10;
  uint64_t site : 16;
  uint64_t kind : 2;
  uint64_t is_rewrite : 1;  ///< The thread had just stored another value there.
  uint64_t others : 2;      ///< In a cell's first stamp: how many more it has.
  uint64_t has_spilled : 1; ///< Likewise: whether it has a list of further ones.

  /// Whether they differ at most in their sites.
  bool is_like(Stamp other) const {
    constexpr uint64_t site_bits = uint64_t{0xFFFF} << 42;
    return ((std::bit_cast<uint64_t>(*this) ^ std::bit_cast<uint64_t>(other)) & ~site_bits) == 0;
  }
  /// That of a later thread. Setting the field would make the next whole read of the stamp stall.
  Stamp after(uint64_t threads) const {
    return std::bit_cast<Stamp>(std::bit_cast<uint64_t>(*this) + (threads << 32));
  }
};

/// The latest accesses to each granule of some memory. A cell keeps at most two stamps of a kind:
/// the oldest that is not known to be past, and the one that is farthest from it among lanes, warps
/// and blocks. Under barriers alone, whoever conflicts with any access of that kind does with one
/// of these. Finer orders need more, so there a cell spills those that it would drop into a list.
///
/// Each position in the cells is a plane of its own, whose pages are used only if they are needed.
class Shadow {
public:
  static constexpr int max_stamps = 4;
  static constexpr size_t max_spilled_in_a_cell = 30;
  static constexpr size_t max_spilling_cells = 1 << 18;
  using Stamps = std::array<Stamp, max_stamps + max_spilled_in_a_cell>;

  Shadow(size_t bytes, int granule, bool spills);
  const bool spills;
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow();

  /// The most memory that one of these can come to use.
  static size_t bytes_for(size_t bytes, int granule) {
    return (bytes / granule + 2) * max_stamps * sizeof(Stamp);
  }
  size_t resident_bytes() const;
  /// Maps the first plane at once. Each page would otherwise fault twice: when read, and when
  /// written.
  void expect_full_use();

  size_t cell_of(size_t offset) const { return offset >> shift_; }
  Stamp& first(size_t cell) { return planes_[cell]; }
  Stamp& second(size_t cell) { return planes_[cells_ + cell]; }

  /// Records `access` in a cell that is not empty, and returns the stamps that it races with. An
  /// atomic that `sees_others` has its result used, and so comes after the cell's earlier atomics.
  std::span<const Stamp> update(size_t cell, Stamp access, bool sees_others, Ordering& ordering,
                                Stamps& races);

private:
  /// Null if there is no room for another.
  std::vector<Stamp>* spill_list(size_t cell);

  std::unordered_map<size_t, std::vector<Stamp>> spilled_;
  int shift_;
  size_t cells_;
  Stamp* planes_;
};

} // namespace ws::runtime
