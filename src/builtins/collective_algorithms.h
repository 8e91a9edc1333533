// Reductions and scans, in shuffles and shared memory. Operands stay in thread order, and are
// grouped in the same way on every target.
#pragma once

#include "ir/builder.h"

namespace ws::builtins {

struct Collective {
  ir::Builder& b;
  std::function<ir::Value*(ir::Value*, ir::Value*)> combine;
  /// Room for one value for each warp; null to work within each warp instead of the block.
  ir::Value* storage;

  /// The result is in the first thread. Only threads below the int64 `valid`, if given, count.
  ir::Value* reduce(ir::Value* x, ir::Value* valid) const;
  /// Exclusive if it has an `initial` value.
  ir::Value* scan(ir::Value* x, ir::Value* initial) const;
};

} // namespace ws::builtins
