// NumPy computes `a[1:] = a[:-1]` as if it copied the source first. A thread has no room for that,
// but can mostly get the same result by going through the elements in the right order.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// The target of an elementwise assignment, and then its sources, all of one shape.
using Views = std::vector<Array>;

/// Whether the span of a source that is cut from the same array meets the target's. Null if none is
/// cut from it, other than the target itself.
ir::Value* may_overlap(ir::Builder& b, const Views& views);

/// The same views with their axes turned and reordered, so that row-major order reads each element
/// before it overwrites it. The thread checks that there is such an order.
Views in_safe_order(ir::Builder& b, Views views);

} // namespace ws::builtins
