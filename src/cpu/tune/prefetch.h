#pragma once

#include "cpu/gangs/gang_layout.h"

#include <functional>

namespace ws::cpu {

/// Gives the new function's value for one of the source's.
using Lookup = std::function<ir::Value*(const ir::Value*)>;

/// Fetches what `access` will touch later. `now` gives any value as it is, and `later` gives the
/// future of those that move on, and null for others. Returns false, and fetches nothing, unless an
/// index follows from those by plain arithmetic.
bool prefetch_later(ir::Builder& b, const ir::Op& access, const Lookup& now, const Lookup& later);

/// Null if it fetches nothing.
ir::FunctionPtr prefetch_for_later_blocks(const ir::Function& kernel, const GangLayout& layout);

} // namespace ws::cpu
