#pragma once

#include "ir/ir.h"

#include <optional>

namespace ws::cpu {

/// The most threads in one stretch.
inline constexpr int64_t max_stretch = 4096;

/// What the functions of a row take after the kernel's own parameters.
struct RowParameters {
  ir::Value* position; ///< int64: the place in the row of the stretch's first thread.
  ir::Value* done;     ///< int32: how many threads of the stretch come before this gang.
  ir::Value* across;   ///< int32: threadIdx.y, or threadIdx.x if rows run along y.
  ir::Value* depth;    ///< int32: threadIdx.z.

  static RowParameters of(const ir::Function& function) {
    const auto last = std::span(function.parameters()).last<4>();
    return {last[0], last[1], last[2], last[3]};
  }
  ir::Values all() const { return {position, done, across, depth}; }
};

/// The kernel as a function of a thread's position along `axis`, with RowParameters. `width` is the
/// block's extent on that axis, if it is known. Null if the kernel does not think in positions.
ir::FunctionPtr name_positions(const ir::Function& kernel, int axis, std::optional<int64_t> width);

} // namespace ws::cpu
