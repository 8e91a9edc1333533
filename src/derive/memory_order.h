#pragma once

#include "analysis/provenance.h"
#include "derive/while_loop.h"

namespace ws::derive {

/// Which accesses of a kernel may come after which others, to the same element. The kernel has no
/// races, its waits converge, and its written arguments overlap nothing. So what holds for one
/// thread holds between threads.
class MemoryOrder {
public:
  explicit MemoryOrder(const ir::Function& kernel);

  std::vector<int> roots_of(const ir::Op& access) const {
    return provenance.roots_of(access.operands[0]);
  }
  bool is_local(int root) const;
  bool may_follow(const ir::Op& earlier, const ir::Op& later, int root) const;
  /// Whether no two rounds of the loop touch one element of the root.
  bool has_rounds_apart(const ir::Op& loop, int root) const;

  const analysis::Provenance provenance;
  std::vector<std::vector<const ir::Op*>> accesses; ///< To each root.

private:
  std::vector<int> positions_;
  mutable std::map<std::pair<const ir::Op*, int>, bool> rounds_apart_;
};

} // namespace ws::derive
