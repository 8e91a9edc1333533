#pragma once

#include "ir/ir.h"

#include <set>

namespace ws::derive {

/// The values that threads of one block may see differently, even if all of them computed each.
std::set<const ir::Value*> varying_values(const ir::Function& kernel);

/// Has every thread of a block come to every barrier, and every lane of a warp to every warp call.
/// It takes and gives the form of while_loop.h.
ir::FunctionPtr converge_waits(const ir::Function& kernel, int64_t block_threads);

} // namespace ws::derive
