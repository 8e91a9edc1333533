#pragma once

#include "derive/activity.h"

namespace ws::derive {

/// An argument's shadow. It is laid out as its array is; that of a number is a 0-d array of float64
/// or complex128.
struct Shadow {
  size_t word;  ///< The argument's first.
  size_t parts; ///< Of a number that is passed by value: 1, or 2 if it is complex. Otherwise 0.
  size_t rank;
};

struct Linearized {
  ir::FunctionPtr function;
  /// The shadows of shared and local arrays. That of dynamic shared memory is not yet placed.
  std::vector<std::shared_ptr<const ir::Allocation>> shadows;
};

/// The kernel with its tangents, and with the words of the `shadows` as further parameters. Unless
/// it `guards_products`, every tangent is plainly linear in those before it.
Linearized linearize(const ir::Function& kernel, const Activity& activity,
                     const std::vector<Shadow>& shadows, bool guards_products);

/// Puts the shadow of dynamic shared memory behind the original, on a 16-byte boundary.
ir::FunctionPtr place_dynamic_shadow(const ir::Function& kernel, const ir::Allocation* shadow);

} // namespace ws::derive
