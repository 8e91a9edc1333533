#pragma once

#include "analysis/loops.h"
#include "ir/builder.h"

namespace ws::gpu {

/// An integer in a loop, as `slope * counter` and a sum of invariant terms.
struct LinearIndex {
  struct Term {
    const ir::Value* value;
    int64_t factor;
  };

  /// Nothing unless that is exact, and the factors are small.
  static std::optional<LinearIndex> of(const ir::Value* index, const ir::Op& loop,
                                       const ir::Value* counter);

  /// In int64, for this counter. `lookup` gives each term's replacement.
  ir::Value* at(ir::Builder& b, ir::Value* counter,
                const std::function<ir::Value*(const ir::Value*)>& lookup) const;

  int64_t slope = 0;
  std::vector<Term> terms;
};

} // namespace ws::gpu
