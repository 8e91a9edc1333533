#pragma once

#include "cpu/vectorize/gang.h"

namespace ws::cpu {

/// Loads that are slow for a gang, and give the same in every round of a loop.
class SteadyLoads {
public:
  /// Make it where the gang's code starts.
  SteadyLoads(const Gang& gang, const ir::Function& source);

  /// Call this before each loop.
  void enter(const ir::Op& loop) const;
  bool has(const ir::Op& op) const { return loads_.contains(&op); }
  ir::Value* vectorize(const ir::Op& load) const;

private:
  struct Kept {
    const ir::Op* loop; ///< The outermost one in which it is steady.
    ir::Variable value;
    ir::Variable lanes; ///< Those for which `value` has been loaded.
  };

  const Gang& gang_;
  std::vector<Kept> kept_;
  std::map<const ir::Op*, size_t> loads_;
};

} // namespace ws::cpu
