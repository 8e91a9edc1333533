#pragma once

#include "ir/builder.h"

namespace ws::passes {

enum class Checks : uint8_t {
  None,      ///< For targets that cannot report a fault.
  NoIndices, ///< Everything but array bounds.
  All,
};

/// Turns indexed accesses into address arithmetic, with negative indices counting from the end,
/// and turns bounds and Check ops into branches to a Fault. With `is_wrapping_rare`, a checked
/// index is taken as it is unless that fails: faster, but more code.
ir::FunctionPtr lower_accesses(const ir::Function& function, Checks checks,
                               bool is_wrapping_rare = false);

struct Located {
  ir::Value* address;
  ir::Value* in_bounds;
};

/// The int64 index, counted from the start.
ir::Value* position_on(ir::Builder& b, const ir::Axis& axis);
Located locate(ir::Builder& b, const ir::Access& access);

} // namespace ws::passes
