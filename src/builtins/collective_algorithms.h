// Reductions and scans, in shuffles and shared memory. Operands stay in thread order, and are
// grouped in the same way on every target.
#pragma once

#include "ir/builder.h"

namespace ws::builtins {

int64_t widest_bytes(const ir::Values& parts);

struct Collective {
  static constexpr const char* storage_name = "TempStorage";
  /// The parts of a number, or of a tuple of them. In storage, each takes as much as the widest.
  using Item = ir::Values;

  ir::Builder& b;
  std::function<Item(const Item&, const Item&)> combine;
  /// Room for one item for each warp; null to work within each warp instead of the block.
  ir::Value* storage;

  /// The result is in the first thread. Only threads below the int64 `valid`, if given, count.
  Item reduce(Item x, ir::Value* valid) const;
  /// Every thread gets the result, and the storage is then free again.
  Item reduce_for_all(Item x) const;
  /// Exclusive unless `initial` is empty.
  Item scan(Item x, const Item& initial) const;
};

} // namespace ws::builtins
