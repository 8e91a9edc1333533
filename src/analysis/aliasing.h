#pragma once

#include "analysis/provenance.h"

namespace ws::analysis {

/// Which accesses of a kernel may touch the same memory.
class Aliasing {
public:
  /// `are_arguments_apart` is LaunchFacts::is_apart.
  Aliasing(const ir::Function& kernel, bool are_arguments_apart)
      : provenance_(kernel), are_arguments_apart_(are_arguments_apart) {}

  /// Whether the two accesses may be to one array, or to arrays that overlap.
  bool may_share_array(const ir::Op& written, const ir::Op& other) const;
  /// Whether distinct indices of the access name distinct elements.
  bool has_distinct_elements(const ir::Op& written) const;

private:
  Provenance provenance_;
  bool are_arguments_apart_;
};

} // namespace ws::analysis
