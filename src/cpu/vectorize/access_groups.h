#pragma once

#include "cpu/vectorize/gang.h"

namespace ws::cpu {

/// Accesses to neighbouring parts of one pixel, point, record or small matrix. Loads are made
/// together in the place of the first, and stores in that of the last.
class AccessGroups {
public:
  AccessGroups(const Gang& gang, const ir::Function& source);

  bool has(const ir::Op& op) const { return groups_.contains(&op); }
  /// Gives a load's vector.
  ir::Value* vectorize(const ir::Op& access);

private:
  using Group = std::vector<const ir::Op*>; ///< In the program's order.

  void find_stores(const ir::Region& region);
  void keep_if_complete(const Group& stores);
  void find_loads(const ir::Region& region);
  void keep_whole_pieces(const Group& loads);
  void load(const Group& loads);
  void store(const Group& stores) const;

  const Gang& gang_;
  std::map<const ir::Op*, Group> groups_;
  std::map<const ir::Op*, ir::Value*> loaded_;
};

} // namespace ws::cpu
