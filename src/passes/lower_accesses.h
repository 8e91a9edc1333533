#pragma once

#include "ir/ir.h"

namespace ws::passes {

enum class Checks : uint8_t {
  None,      ///< For targets that cannot report a fault.
  NoIndices, ///< Everything but array bounds.
  All,
};

/// Turns indexed accesses into address arithmetic, with negative indices counting from the end,
/// and turns bounds and Check ops into branches to a Fault.
ir::FunctionPtr lower_accesses(const ir::Function& function, Checks checks);

} // namespace ws::passes
