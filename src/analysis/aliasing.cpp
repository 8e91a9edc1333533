#include "analysis/aliasing.h"

#include "ir/access.h"

#include <algorithm>

namespace ws::analysis {

using namespace ir;

bool Aliasing::may_share_array(const Op& written, const Op& other) const {
  const Allocation* known = allocation_of(other.operands[0]);
  if (known && known->space == Allocation::Space::Constant) return false;
  const std::vector<int> firsts = provenance_.roots_of(written.operands[0]);
  const std::vector<int> seconds = provenance_.roots_of(other.operands[0]);
  using enum MemoryRoot::Space;
  for (const int first : firsts)
    for (const int second : seconds) {
      const MemoryRoot::Space space = provenance_.roots[first].space;
      const bool is_one_piece =
          space == DynamicShared || (space == Argument && !are_arguments_apart_);
      if (first == second || (is_one_piece && space == provenance_.roots[second].space))
        return true;
    }
  return firsts.empty() || seconds.empty();
}

bool Aliasing::has_distinct_elements(const Op& written) const {
  const Access access = Access::of(written);
  // A view that a kernel makes repeats elements only along a new axis, whose stride is 0.
  const auto steps = [&](const Axis& axis) {
    return axis.stride->range.low > 0 || is_parameter(axis.stride);
  };
  return (are_arguments_apart_ || allocation_of(access.pointer)) &&
         std::ranges::all_of(access.axes, steps);
}

} // namespace ws::analysis
