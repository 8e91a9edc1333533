#pragma once

#include "ir/ir.h"
#include "types/launch_shape.h"

#include <optional>

namespace ws::gpu {

/// What a kernel needs on AMD, where the lanes of a wavefront cannot run apart. A kernel whose
/// lanes are proved to wait together needs nothing.
enum class Progress : uint8_t {
  Converges,
  NeedsPhases,     ///< For its barriers or its polling loops.
  NeedsPostedCalls ///< cpu::Phases, and its warp calls too may have to wait for lanes elsewhere.
};

/// Its polling loops must have been given their Yields.
Progress progress_on_wavefronts(const ir::Function& kernel, const std::optional<Dim3>& block,
                                int wavefront_lanes);

} // namespace ws::gpu
