#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// Ends each round of a polling loop with a Yield. The CPU and AMD need this.
ir::FunctionPtr yield_when_polling(const ir::Function& kernel);

} // namespace ws::passes
