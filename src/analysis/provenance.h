#pragma once

#include "abi/events.h"
#include "ir/ir.h"

#include <set>

namespace ws::analysis {

/// Which arguments and allocations each pointer of a kernel may point into.
class Provenance {
public:
  explicit Provenance(const ir::Function& kernel);

  /// Empty for constants and the compiler's own temporaries.
  std::vector<int> roots_of(const ir::Value* pointer) const;

  std::vector<MemoryRoot> roots;
  /// For each root; null for an argument.
  std::vector<std::shared_ptr<const ir::Allocation>> allocations;

private:
  void add_root(const ir::Op& address);
  bool propagate(const ir::Op& op);
  bool hand_over(const ir::Values& given, const ir::Values& receivers);

  std::vector<std::set<int>> found_;
};

} // namespace ws::analysis
