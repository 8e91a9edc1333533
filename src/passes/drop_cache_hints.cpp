// Makes a plain access of one whose cache hint means nothing, as on the CPU or in shared memory:
//
//   x = ldcs(tile, i)      =>   x = tile[i]
//
// A hint changes no result. Those that let a thread wait for another come with an instant Sleep,
// which stays.

#include "passes/drop_cache_hints.h"

#include "analysis/provenance.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::passes {
namespace {

using namespace ir;

class HintDropper final : public Rewriter {
public:
  HintDropper(const Function& source, Builder& builder, bool keeps_global)
      : Rewriter(source, builder), provenance_(source), keeps_global_(keeps_global) {}

private:
  void rewrite(const Op& op) override {
    copy(op);
    if (!has_cache_hint(op) || (keeps_global_ && is_global(op.operands[0]))) return;
    b.region().ops.back()->attributes.imm = 0;
    has_changed = true;
  }

  bool is_global(const Value* pointer) const {
    const std::vector<int> roots = provenance_.roots_of(pointer);
    return !roots.empty() &&
           std::ranges::none_of(roots, [&](int root) { return !!provenance_.allocations[root]; });
  }

  analysis::Provenance provenance_;
  bool keeps_global_;
};

} // namespace

FunctionPtr drop_cache_hints(const Function& kernel, bool keeps_global) {
  if (!contains_if(kernel.root(), has_cache_hint)) return nullptr;
  return rewritten_if_changed<HintDropper>(kernel, keeps_global);
}

} // namespace ws::passes
