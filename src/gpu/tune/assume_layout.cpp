// Spells each stride as a multiple of what the launcher found to divide it:
//
//   a.strides[0]      =>     a.shape[1] * 4             if the arrays are dense
//                            (a.strides[0] >> 2) * 4    if they are small
//                            (a.strides[0] >> 4) * 16   if its rows are aligned
//
// flatten_indices can then count in elements, and LLVM sees which neighbours fit in one access. It
// is legal because the facts are part of the variant's key.

#include "gpu/tune/assume_layout.h"

#include "ir/rewriter.h"

#include <numeric>

namespace ws::gpu {
namespace {

using namespace ir;
using Array = analysis::ArgumentUse::Array;

class StrideWriter final : public Rewriter {
public:
  StrideWriter(const Function& source, Builder& builder, const analysis::ArgumentUse& use,
               const LaunchFacts& facts)
      : Rewriter(source, builder), use_(use), facts_(facts), uses_(count_uses(source)) {}

private:
  void rewrite(const Op& op) override {
    if (&op == source.root().body().ops.front())
      for (size_t at = 0; at < use_.arrays.size(); ++at)
        describe(use_.arrays[at], facts_.is_aligned(at));
    copy(op);
  }

  void describe(const Array& array, bool is_aligned) {
    if (!facts_.is_small && !is_aligned) return;
    for (size_t axis = 0; axis < array.rank; ++axis) {
      const Value* stride = source.parameters()[array.stride_word(axis)];
      if (uses_[stride->id] == 0) continue;
      const bool is_dense = facts_.is_small && facts_.is_dense && array.rank > 1;
      Value* units = is_dense ? elements_after(array, axis) : lookup(stride);
      const int64_t unit = is_dense ? array.element_bytes : 1;
      if (facts_.is_small && !is_dense)
        units = b.assume(units, -max_of(DType::Int32), max_of(DType::Int32));
      const int64_t divisor = is_aligned ? LaunchFacts::wide_bytes : array.alignment;
      const int64_t missing = divisor / std::gcd(divisor, unit);
      bind(stride, b.mul(b.floor_div(units, missing), unit * missing));
      has_changed = true;
    }
  }

  Value* elements_after(const Array& array, size_t axis) {
    Value* count = b.int64(1);
    while (++axis < array.rank) {
      Value* extent = lookup(source.parameters()[array.extent_word(axis)]);
      count = b.mul(count, b.assume(extent, 0, LaunchFacts::small_limit));
      count = b.assume(count, 0, max_of(DType::Int32));
    }
    return count;
  }

  const analysis::ArgumentUse& use_;
  const LaunchFacts& facts_;
  std::vector<int> uses_;
};

} // namespace

FunctionPtr assume_layout(const Function& kernel, const analysis::ArgumentUse& use,
                          const LaunchFacts& facts) {
  return rewritten_if_changed<StrideWriter>(kernel, use, facts);
}

} // namespace ws::gpu
