// Reductions and scans, in shuffles and shared memory. Operands stay in thread order, and are
// grouped in the same way on every target.
#pragma once

#include "ir/builder.h"

namespace ws::builtins {

struct Collective {
  /// The parts of one number, all of one type.
  static constexpr const char* storage_name = "TempStorage";
  using Item = ir::Values;

  ir::Builder& b;
  std::function<Item(const Item&, const Item&)> combine;
  /// Room for one item for each warp; null to work within each warp instead of the block.
  ir::Value* storage;

  /// The result is in the first thread. Only threads below the int64 `valid`, if given, count.
  Item reduce(Item x, ir::Value* valid) const;
  /// Exclusive unless `initial` is empty.
  Item scan(Item x, const Item& initial) const;
};

} // namespace ws::builtins
