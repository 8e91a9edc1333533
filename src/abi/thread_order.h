#pragma once

#include "types/launch_shape.h"

#include <utility>

namespace ws {

/// The order in which compiled code numbers the threads of a block, and the blocks of a grid.
/// cpu/gangs/gang_layout.h explains it.
struct ThreadOrder {
  Dim3 block{1, 1, 1}; ///< Unless the fit is exact, the largest block, as one row.
  int lanes = 1;
  int64_t row_length = 1;
  BlockFit fit = BlockFit::Exact;
  bool is_along_y = false; ///< Here x and y change places, in the block and in the grid.

  int64_t gangs_per_row() const { return (row_length + lanes - 1) / lanes; }

  bool serves(const Dim3& launched) const {
    return fit == BlockFit::Exact ? block == launched
                                  : fit == BlockFit::Any || fit == general_fit(launched);
  }

  /// With the axis that varies fastest first.
  Dim3 ordered(Dim3 extents) const {
    if (is_along_y) std::swap(extents[0], extents[1]);
    return extents;
  }

  /// The threadIdx of `gang * lanes + lane`, in a launch with this block.
  Dim3 thread_at(int64_t position, const Dim3& launched) const {
    const int64_t padded_row = gangs_per_row() * lanes;
    const int64_t thread = position / padded_row * row_length + position % padded_row;
    const Dim3 size = ordered(launched);
    return ordered({thread % size[0], thread / size[0] % size[1], thread / (size[0] * size[1])});
  }

  /// The blockIdx of the block that runs in the given turn.
  Dim3 block_at(const Dim3& turn, const Dim3& grid) const {
    const int64_t number = turn[1] * grid[0] + turn[0];
    return is_along_y ? Dim3{number / grid[1], number % grid[1], turn[2]} : turn;
  }
};

} // namespace ws
