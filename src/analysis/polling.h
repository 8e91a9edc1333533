// Finds the loops that may be waiting for another thread, such as a spin lock's.
#pragma once

#include "ir/ir.h"

namespace ws::analysis {

/// Whether a thread may learn of others by this op without meeting them: it is a fence, a sleep, or
/// an atomic whose result is used. `uses` is from `count_uses`.
bool may_be_polling(const ir::Op& op, const std::vector<int>& uses);

/// Whether it is a loop with such an op, whose control flow depends on what it reads.
bool is_polling_loop(const ir::Op& op, const std::vector<int>& uses);

} // namespace ws::analysis
