#pragma once

#include "ir/ir.h"

namespace ws::passes {

struct BatchedArray {
  size_t rank;
  bool is_batched;
};

/// One launch that does the work of many. The kernel takes only arrays, of which at least one gains
/// a first axis. The grid is that many times as long along x.
ir::FunctionPtr batch_launches(const ir::Function& kernel, const std::vector<BatchedArray>& arrays);

} // namespace ws::passes
