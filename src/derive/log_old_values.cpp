// A tile is written once and read many times. So it takes less room to save what each store
// replaces than what each load finds:
//
//                       old = tile[t]
//   tile[t] = x   =>    if old differs from x: on the way back, tile[t] = old
//                       tile[t] = x
//
// The test is for threads that store one value in one place, of which only the first sees the old
// one.

#include "derive/log_old_values.h"

#include "analysis/provenance.h"
#include "derive/structured_rewriter.h"

namespace ws::derive {
namespace {

using namespace ir;

class OldValueLogger final : public StructuredRewriter {
public:
  OldValueLogger(const Function& source, Builder& builder, const std::set<int>& roots,
                 Undoing& undoing)
      : StructuredRewriter(source, builder), provenance_(source), roots_(roots), undoing_(undoing) {
  }

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Store)
      if (const std::vector<int> roots = provenance_.roots_of(op.operands[0]);
          roots.size() == 1 && roots_.contains(roots[0]))
        log(op, provenance_.roots[roots[0]].space == MemoryRoot::Space::Local);
    StructuredRewriter::rewrite(op);
  }

  void log(const Op& op, bool is_local) {
    Access access = Access::of(op.opcode, lookup_all(op.operands));
    access.name = op.attributes.symbol;
    Value* stored = std::exchange(access.value, nullptr);
    access.value = b.load(stored->type, access, LoadKind::Bytes);
    const auto undo = [&] {
      b.store(access);
      undoing_.stores.insert(b.region().ops.back());
    };
    if (is_local) return undo();
    Value* differs = b.ne(b.reinterpret(access.value), b.reinterpret(stored));
    undoing_.conditions.insert(differs);
    b.when(differs, undo);
  }

  analysis::Provenance provenance_;
  const std::set<int>& roots_;
  Undoing& undoing_;
};

} // namespace

FunctionPtr log_old_values(const Function& kernel, const std::set<int>& roots, Undoing& undoing) {
  return rewritten<OldValueLogger>(kernel, roots, undoing);
}

} // namespace ws::derive
