// Writes what the launcher has tested into the code, as ranges and constants:
//
//   h, w, channels = image.shape     =>     h and w are at most 2^28, channels is 3
//   i = blockIdx.x * 256 + threadIdx.x      blockIdx.x is below 2^20, so i fits an int32
//   x = table[i]                            Load.unchanging, if nothing can write to `table`
//
// It is legal because the facts are part of the variant's key, so no other launch runs this code.

#include "optimize/assume_launch_facts.h"

#include "analysis/provenance.h"
#include "ir/rewriter.h"

namespace ws::optimize {
namespace {

using namespace ir;

constexpr int64_t small_limit = LaunchFacts::small_limit;

class FactWriter final : public Rewriter {
public:
  FactWriter(const Function& source, Builder& builder, const analysis::ArgumentUse& use,
             const LaunchFacts& facts, const std::optional<Dim3>& block)
      : Rewriter(source, builder), provenance_(source), use_(use), facts_(facts),
        block_(block.value_or(Dim3{1, 1, 1})) {}

private:
  void rewrite(const Op& op) override {
    if (&op == source.root().body().ops.front()) describe_parameters();
    copy(op);
    if (is_access(op)) describe_access(op, b.region().ops.back()->attributes);
    if (!facts_.is_small || (op.opcode != Opcode::BlockIdx && op.opcode != Opcode::GridDim)) return;
    const int64_t blocks = small_limit / block_.at(op.imm());
    narrow(op.result(), 0, op.opcode == Opcode::GridDim ? blocks : blocks - 1);
  }

  void describe_parameters() {
    const Values& words = source.parameters();
    for (size_t at = 0; at < use_.numbers.size(); ++at)
      if (facts_.is_small_number(at)) narrow(words[use_.numbers[at].word], 0, small_limit);
    for (size_t at = 0; at < use_.arrays.size(); ++at) {
      const analysis::ArgumentUse::Array& array = use_.arrays[at];
      for (size_t axis = 0; axis < array.rank && facts_.is_small; ++axis)
        narrow(words[array.extent_word(axis)], 0, small_limit);
      if (const int64_t length = facts_.short_extent(at)) {
        const int64_t row_bytes = length * array.element_bytes;
        narrow(words[array.extent_word(array.rank - 1)], length, length);
        narrow(words[array.stride_word(array.rank - 2)], row_bytes, row_bytes);
      }
    }
  }

  void describe_access(const Op& access, Attributes& attributes) {
    const std::vector<int> roots = provenance_.roots_of(access.operands[0]);
    if (roots.size() != 1 || provenance_.allocations[roots[0]]) return;
    const auto array = std::ranges::find(use_.arrays, provenance_.roots[roots[0]].word,
                                         &analysis::ArgumentUse::Array::word);
    if (array == use_.arrays.end()) return;
    attributes.is_private |= facts_.is_private(array - use_.arrays.begin());
    if (facts_.is_apart && !array->is_written && !has_cache_hint(access))
      attributes.imm = static_cast<int64_t>(LoadKind::Unchanging);
    has_changed |= attributes != access.attributes;
  }

  void narrow(const Value* value, int64_t low, int64_t high) {
    bind(value, b.assume(lookup(value), low, high));
    has_changed = true;
  }

  analysis::Provenance provenance_;
  const analysis::ArgumentUse& use_;
  const LaunchFacts& facts_;
  Dim3 block_;
};

} // namespace

FunctionPtr assume_launch_facts(const Function& kernel, const analysis::ArgumentUse& use,
                                const LaunchFacts& facts, const std::optional<Dim3>& block) {
  return rewritten_if_changed<FactWriter>(kernel, use, facts, block);
}

} // namespace ws::optimize
