#pragma once

#include "abi/private_array.h"
#include "abi/thread_order.h"
#include "runtime/device.h"
#include "runtime/thread_pool.h"

#include <atomic>

namespace ws::runtime {

struct CpuFunction {
  CpuEntry entry = nullptr;
  int64_t scratch_bytes = 0;
  ThreadOrder order = {};
  PrivateArrays private_arrays = {};
  /// No block can wait for another, so they need not start in order.
  bool has_independent_blocks = false;
  mutable std::atomic<float> nanoseconds_per_block = 0; ///< In recent launches.
};

/// Runs every block of the grid, handing them to the pool's threads in the function's order,
/// or if they are independent, in that order within a slice for each thread. After
/// a fault the blocks with a higher BlockIdx stop, and the fault of the lowest block is returned.
std::optional<Fault> launch(const CpuFunction& function, const LaunchShape& shape,
                            const uint64_t* arguments, ThreadPool& pool);

/// Each takes a thread of the operating system.
inline constexpr int64_t max_blocks_together = 1024;

/// Runs all blocks at once. One that has ended, or has failed, holds up no other.
std::optional<Fault> launch_together(const CpuFunction& function, const LaunchShape& shape,
                                     std::vector<uint64_t> arguments);

/// For a block of such a launch, if they take turns.
void let_other_blocks_run();

} // namespace ws::runtime
