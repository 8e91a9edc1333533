#pragma once

#include "ir/ir.h"

#include <optional>

namespace ws::analysis {

/// What a kernel does as its author wrote it, found once after inlining. Passes decide by this what
/// they may do, and the pipeline which of them it needs.
struct KernelFacts {
  explicit KernelFacts(const ir::Function& kernel, bool may_poll = true);

  bool has(ir::Traits wanted) const { return traits.has_any(wanted); }

  /// Whether no block can wait for another, or tell in which order they run but by atomics.
  bool has_independent_blocks() const {
    using namespace ir::trait;
    return traits.within(solitary | shares | sees_warp | sees_block | waits_for_warp |
                         waits_for_block);
  }

  /// Those of all its ops, and `polls` if any loop does.
  ir::Traits traits = ir::trait::none;
  /// The size of block that its collectives are for, if it has any.
  std::optional<int64_t> needed_threads;
  /// Some loop moves on by an amount that follows from the size of the grid.
  bool strides_over_grid = false;
  bool has_dynamic_shared_memory = false;
  int64_t largest_allocation_bytes = 0;
};

} // namespace ws::analysis
