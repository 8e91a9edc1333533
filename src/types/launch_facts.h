#pragma once

#include <cstddef>
#include <cstdint>

namespace ws {

/// What the launcher found to hold for one launch. Code that relies on these is a
/// variant of its own, so a launch that breaks one runs other code. By default nothing is known.
///
/// Arrays and numbers are counted as analysis::ArgumentUse lists them.
struct LaunchFacts {
  /// No array has more elements, and no axis of the grid more threads. It leaves an int32 room for
  /// a few sums and small factors.
  static constexpr int64_t small_limit = int64_t{1} << 28;
  /// How many arrays, and how many numbers, can have facts of their own.
  static constexpr int max_described = 12;
  static constexpr int max_short_extent = 4;
  /// What a GPU's widest access moves.
  static constexpr int64_t wide_bytes = 16;

  bool is_small = false;       ///< See `small_limit`. Every array also spans less than 2 GiB.
  bool is_apart = false;       ///< No array that is written overlaps itself or another.
  uint16_t small_numbers = 0;  ///< A bit for each that lies between 0 and `small_limit`.
  uint16_t private_arrays = 0; ///< A bit for each of which every CPU thread gets a copy.
  uint32_t short_axes = 0;     ///< Two bits for each array. See `short_extent`.

  // Only launches on a GPU are tested for these.
  bool is_dense = false;       ///< Every array of several axes is C-contiguous as a whole.
  bool is_resident = false;    ///< Every array that takes atomics is in the GPU's ordinary memory.
  uint16_t aligned_arrays = 0; ///< A bit for each whose rows all start on a `wide_bytes` boundary.

  bool is_aligned(size_t array) const { return has_bit(aligned_arrays, array); }
  bool is_small_number(size_t number) const { return has_bit(small_numbers, number); }
  bool is_private(size_t array) const { return has_bit(private_arrays, array); }

  /// If the array is many rows of 2 to 4 elements with no gaps, as pixels and points are, the
  /// length of a row. Otherwise 0.
  int short_extent(size_t array) const {
    const int code = array < max_described ? static_cast<int>(short_axes >> (2 * array) & 3) : 0;
    return code == 0 ? 0 : code + 1;
  }
  void set_short_extent(size_t array, int64_t extent) {
    short_axes |= static_cast<uint32_t>(extent - 1) << (2 * array);
  }

  /// Only those that speak of all arrays at once, of which launches show few combinations.
  LaunchFacts coarse() const {
    return {.is_small = is_small, .is_apart = is_apart, .is_resident = is_resident};
  }

  /// Equal for equal facts only, and 0 if nothing is known.
  uint64_t bits() const {
    uint64_t all = short_axes;
    for (const uint16_t each : {private_arrays, aligned_arrays, small_numbers})
      all = all << max_described | each;
    for (const bool holds : {is_small, is_apart, is_dense, is_resident})
      all = all << 1 | (holds ? 1 : 0);
    return all;
  }
  static_assert(5 * max_described + 4 <= 64);

private:
  static bool has_bit(uint16_t bits, size_t at) {
    return at < max_described && (bits >> at & 1) != 0;
  }
};

} // namespace ws
