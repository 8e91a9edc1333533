#pragma once

#include "ir/builder.h"

namespace ws::cpu {

class Gang;

/// Buffers for the loads with which each lane walks along a row of its own.
class Tiles {
public:
  explicit Tiles(const Gang& gang) : gang_(gang) {}

  /// Call this where the gang's code starts.
  void prepare(const ir::Function& source, bool lines_share_rows);
  /// Call this before each loop.
  void enter(const ir::Op& loop) const;
  /// The lanes' elements, which are in bounds at `address + k * step`. Null if the load has no
  /// tile.
  ir::Value* load(const ir::Op& op, ir::Value* address, ir::Value* step) const;

private:
  struct Tile {
    std::shared_ptr<const ir::Allocation> columns;
    /// Where a panel keeps the variables below for the next gang. Null for a plain tile.
    std::shared_ptr<const ir::Allocation> saved;
    ir::Variable origin; ///< The address of the first lane's element in the first column.
    ir::Variable step;
    ir::Variable filled; ///< How many bytes of each row it holds.
    /// Until the loop's index reaches `end`, its column is at `place_of_zero + index * its bytes`.
    ir::Variable end;
    ir::Variable place_of_zero;
  };

  void find_column(const Tile& tile, const ir::Op& op, ir::Value* address, ir::Value* step) const;
  void extend(const Tile& tile, const ir::Op& op, ir::Value* address, ir::Value* step) const;
  void remember(const Tile& tile, ir::Value* origin, ir::Value* step, ir::Value* filled) const;
  void fill(ir::Value* columns_at, ir::Type element, ir::Value* origin, ir::Value* step) const;

  const Gang& gang_;
  std::map<const ir::Op*, Tile> tiles_;
};

} // namespace ws::cpu
