#pragma once

#include "runtime/device.h"
#include "runtime/thread_pool.h"

namespace ws::runtime {

struct CpuFunction {
  CpuEntry entry;
  int64_t scratch_bytes;
};

/// Runs every block of the grid, handing them to the pool's threads in increasing order. After a
/// fault no more are handed out, and the fault of the lowest block is returned.
std::optional<Fault> launch(const CpuFunction& function, const LaunchShape& shape,
                            const uint64_t* arguments, ThreadPool& pool);

} // namespace ws::runtime
