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

/// What a thread brings to each call of a CpuEntry.
struct CpuContext {
  /// Called when the fuel has run out. It sets more, or 0 to stop the kernel.
  void (*refuel)(CpuContext* self);
  int64_t fuel; ///< Roughly, a number of operations.
  std::array<int32_t, 3> block;
};

inline constexpr int64_t full_fuel = int64_t{1} << 22;
/// What a kernel that may wait for other threads sets the fuel to before it asks for more.
inline constexpr int64_t fuel_of_polling_kernel = -1;
inline constexpr int32_t cpu_entry_faulted = 1;
inline constexpr int32_t cpu_entry_stopped = 2;

/// Runs the blocks first_x <= x < end_x of one row of the grid. Returns 0, or one of the above once
/// it has filled in `fault` or been stopped. `scratch` belongs to the calling thread and may hold
/// anything. It is as large as the kernel asks for, plus the dynamic shared memory.
using CpuEntry = int32_t (*)(const uint64_t* arguments, void* scratch, FaultRecord* fault,
                             int32_t grid_x, int32_t grid_y, int32_t grid_z, int32_t first_x,
                             int32_t end_x, int32_t y, int32_t z, int32_t dynamic_shared_bytes,
                             CpuContext* context);

inline constexpr int64_t scratch_alignment = 64;

} // namespace ws
