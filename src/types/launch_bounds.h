#pragma once

#include "types/launch_shape.h"

namespace ws {

/// CUDA's `__launch_bounds__`. A bound of 0 is not given.
struct LaunchBounds {
  int max_threads = 0;        ///< In a block.
  int min_blocks = 0;         ///< That should fit on one multiprocessor.
  int max_cluster_blocks = 0; ///< Only recorded in PTX, since we launch no clusters.

  /// Throws LaunchError.
  void check(const Dim3& block) const {
    if (max_threads > 0 && volume(block) > max_threads)
      throw LaunchError("the block has " + std::to_string(volume(block)) +
                        " threads, but the kernel's launch_bounds allow " +
                        std::to_string(max_threads));
  }
};

} // namespace ws
