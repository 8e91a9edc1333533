// The GPUs that Warpsmith compiles for.
#pragma once

#include <array>
#include <string>

namespace ws {

inline constexpr auto gpu_architectures = std::to_array<std::string_view>(
    {"sm_70", "sm_72", "sm_75", "sm_80", "sm_86", "sm_87", "sm_89", "sm_90", "sm_100", "sm_103",
     "sm_110", "sm_120", "sm_121", "gfx90a", "gfx942", "gfx1100"});

/// 90 for "sm_90", and 0 for what is not NVIDIA's.
int sm_number(std::string_view architecture);

constexpr int wavefront_lanes(std::string_view amd_architecture) {
  return amd_architecture.starts_with("gfx9") ? 64 : 32;
}

/// What to compile for, to run on a device of this architecture: for an NVIDIA one that we do not
/// know, the newest that is older. Empty if there is none.
std::string_view nearest_architecture(std::string_view device_architecture);

/// Why a GPU for which there is none cannot be used.
std::string unsupported_architecture_text(std::string_view device_architecture);

} // namespace ws
