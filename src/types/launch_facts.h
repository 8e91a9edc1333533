#pragma once

#include <cstddef>
#include <cstdint>

namespace ws {

/// What the launcher found to hold for one launch on the CPU. Code that relies on these is a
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

  bool is_small = false;       ///< See `small_limit`. Every array also spans less than 2 GiB.
  bool is_apart = false;       ///< No array that is written overlaps itself or another.
  uint16_t small_numbers = 0;  ///< A bit for each that lies between 0 and `small_limit`.
  uint16_t private_arrays = 0; ///< A bit for each of which every CPU thread gets a copy.
  uint32_t short_axes = 0;     ///< Two bits for each array. See `short_extent`.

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

  /// Equal for equal facts only, and 0 if nothing is known.
  uint64_t bits() const {
    const uint64_t arrays = uint64_t{short_axes} << max_described | private_arrays;
    return (arrays << max_described | small_numbers) << 2 | (is_apart ? 2 : 0) | (is_small ? 1 : 0);
  }

private:
  static bool has_bit(uint16_t bits, size_t at) {
    return at < max_described && (bits >> at & 1) != 0;
  }
};

} // namespace ws
