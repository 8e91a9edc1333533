#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace ws {

/// Extents or positions along x, y and z.
using Dim3 = std::array<int64_t, 3>;

constexpr int64_t volume(const Dim3& extents) { return extents[0] * extents[1] * extents[2]; }

// CUDA's limits hold on every target, so that a kernel that runs on one runs on all.
inline constexpr int warp_size = 32;
inline constexpr int64_t max_block_threads = 1024;
inline constexpr Dim3 max_block{1024, 1024, 64};
inline constexpr Dim3 max_grid{2147483647, 65535, 65535};
inline constexpr int64_t max_static_shared_bytes = int64_t{48} * 1024;
inline constexpr int64_t max_dynamic_shared_bytes = int64_t{227} * 1024;
inline constexpr int64_t max_local_bytes = int64_t{512} * 1024;
/// A gfx90a thread has 128 KiB, some of which spilled registers need.
inline constexpr int64_t max_local_bytes_on_amd = int64_t{120} << 10;
/// On a GPU. Beyond 4096, NVIDIA needs PTX 8.1, and so CUDA 12.1.
inline constexpr int64_t max_parameter_bytes = 32764;

/// The most registers that each thread can have on NVIDIA, if a block has so many threads. A
/// multiprocessor has four parts of 16,384 registers, which hold whole warps in units of 8 a
/// thread.
constexpr int max_registers_for(int64_t threads) {
  const int64_t warps_in_a_part = (threads + 4 * int64_t{warp_size} - 1) / (4 * int64_t{warp_size});
  return static_cast<int>(std::min<int64_t>(255, 16384 / (warps_in_a_part * warp_size) / 8 * 8));
}

/// Which block shapes some code is for.
enum class BlockFit : uint8_t {
  Exact,
  WholeWarps, ///< Those in which no warp spans two rows.
  Any,
};

/// The fastest fit, after an exact one.
constexpr BlockFit general_fit(const Dim3& block) {
  return block[0] % warp_size == 0 || volume(block) == block[0] ? BlockFit::WholeWarps
                                                                : BlockFit::Any;
}

struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  int64_t dynamic_shared_bytes = 0;
  bool runs_blocks_in_turn = false; ///< On the CPU, for a launch that is watched.
  /// On the CPU, the launching thread asks this a few times a second. True throws Interrupted.
  bool (*is_interrupted)() = nullptr;
  /// If set, it is given the memory of shared and local arrays, which then outlives the launch.
  std::vector<std::shared_ptr<void>>* kept_memory = nullptr;
};

class LaunchError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

class Interrupted : public std::exception {};

/// "(x, y, z)".
std::string position_text(const Dim3& position);

/// These throw a LaunchError that names the limit broken.
void check_grid(const Dim3& grid);
void check_dynamic_shared(int64_t bytes);
void check_block(const Dim3& block);

} // namespace ws
