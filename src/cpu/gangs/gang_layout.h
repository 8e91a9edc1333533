#pragma once

#include "abi/thread_order.h"
#include "ir/builder.h"

namespace ws::cpu {

/// How the CPU cuts a block into gangs: groups of threads that run as the lanes of one vector.
///
/// The block's threads, x varying fastest, are cut into rows, and each row into gangs, of which the
/// last may be partly empty. Normally a row is one line of the block, so that within a gang one
/// coordinate counts up and the others are uniform. A kernel with warp ops needs its gangs to be
/// its warps, and then the whole block may have to be a single row.
struct GangLayout : ThreadOrder {
  int joined_blocks = 1; ///< How many of the launch's blocks make up `block`.

  /// For many blocks: each line starts a new gang, however long it is.
  bool pads_lines = false;

  /// `max_lanes` of 1 switches vectorising off.
  static GangLayout choose(const Dim3& block, bool needs_whole_warps, int max_lanes);
  static GangLayout of_warps(const Dim3& block, int lanes = warp_size);
  static GangLayout along_y(const Dim3& block, int max_lanes);
  static GangLayout for_many_blocks(BlockFit fit, int max_lanes);

  GangLayout joined(int count) const;
  GangLayout of_one_block() const;
  /// For code that runs one line at a time.
  GangLayout by_lines() const;

  int64_t gangs() const {
    return pads_lines ? max_block_threads : gangs_per_row() * (volume(block) / row_length);
  }
  uint32_t full_mask() const { return static_cast<uint32_t>((uint64_t{1} << lanes) - 1); }
  /// How many lanes in a row lie on one line of the block, if that is a useful part of a gang.
  int lanes_per_line() const;

  // In IR, gangs, lanes and coordinates are int32.
  ir::Value* gang(ir::Builder& b) const;
  ir::Value* lane(ir::Builder& b) const;
  ir::Value* coordinate(ir::Builder& b, int axis) const;
  ir::Value* threads(ir::Builder& b) const;
  /// The lanes of `gang` that hold one of the block's `threads`.
  ir::Value* occupied_lanes(ir::Builder& b, ir::Value* gang, ir::Value* threads) const;

private:
  ir::Value* coordinate_in_any_block(ir::Builder& b, int axis) const;
};

} // namespace ws::cpu
