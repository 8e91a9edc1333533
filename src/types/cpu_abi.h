// The contract between compiled CPU code and the runtime that calls it.
#pragma once

#include "types/argument_type.h"

#include <array>
#include <cstdint>

namespace ws {

/// Why a thread stopped the launch.
struct FaultRecord {
  int64_t site;     ///< Which check failed, in the order of the kernel's fault sites.
  int64_t position; ///< The thread, as gang * lanes + lane.
  int64_t block_x;
  std::array<int64_t, size_t{2} * max_array_rank> values;
};

/// Runs the blocks first_x <= x < end_x of one row of the grid. Returns nonzero once it has filled
/// in `fault`. `scratch` belongs to the calling thread and may hold anything. It is as
/// large as the kernel asks for, plus the dynamic shared memory.
using CpuEntry = int32_t (*)(const uint64_t* arguments, void* scratch, FaultRecord* fault,
                             int32_t grid_x, int32_t grid_y, int32_t grid_z, int32_t first_x,
                             int32_t end_x, int32_t y, int32_t z, int32_t dynamic_shared_bytes);

inline constexpr int64_t scratch_alignment = 64;

} // namespace ws
