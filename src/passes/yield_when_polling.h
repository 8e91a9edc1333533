#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Whether a loop with this op may be waiting for another thread. `uses` is from `count_uses`.
bool sees_other_threads(const ir::Op& op, const std::vector<int>& uses);

/// Whether `yield_when_polling` would change this loop.
bool is_polling_loop(const ir::Op& loop, const std::vector<int>& uses);

/// Whether it has a loop that `yield_when_polling` would change.
bool polls(const ir::Function& kernel);

/// Ends each iteration of a loop that may be waiting for another thread with a warp wait, so that
/// on the CPU and on AMD the other threads get to run. Such a loop reads with an atomic, or holds a
/// fence or a sleep, and has control flow that depends on what it reads.
ir::FunctionPtr yield_when_polling(const ir::Function& kernel);

} // namespace ws::passes
