#pragma once

#include "ir/ir.h"

namespace ws::cpu {

/// Makes polling loops of those that may be waiting with plain reads, so that the writer gets to
/// run and the checker sees their race. Null if there are none.
ir::FunctionPtr mark_spins(const ir::Function& kernel);

} // namespace ws::cpu
