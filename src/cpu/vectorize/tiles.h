#pragma once

#include "ir/builder.h"

namespace ws::cpu {

class Gang;

/// Buffers for the loads with which each lane walks along a row of its own.
class Tiles {
public:
  explicit Tiles(const Gang& gang) : gang_(gang) {}

  /// Call this where the gang's code starts.
  void prepare(const ir::Function& source);
  /// The lanes' elements, which are in bounds at `address + k * step`. Null if the load has no
  /// tile.
  ir::Value* load(const ir::Op& op, ir::Value* address, ir::Value* step) const;

private:
  struct Tile {
    std::shared_ptr<const ir::Allocation> columns;
    ir::Variable origin; ///< The address of the first lane's element in the first column.
    ir::Variable step;
  };

  void fill(const Tile& tile, ir::Type element, ir::Value* origin, ir::Value* step) const;
  ir::Values transposed(ir::Type element, const ir::Values& rows) const;

  const Gang& gang_;
  std::map<const ir::Op*, Tile> tiles_;
};

} // namespace ws::cpu
