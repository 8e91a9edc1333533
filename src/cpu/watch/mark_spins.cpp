//   while flag[0] == 0:   =>   while flag[0] == 0:
//       pass                       nanosleep(0)
//
// A loop is left alone if it has a way out that depends on nothing that it reads, or if the kernel
// writes to none of that.

#include "cpu/watch/mark_spins.h"

#include "analysis/dependence.h"
#include "analysis/provenance.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

std::set<const Op*> find_spins(const Function& kernel) {
  const analysis::Provenance provenance(kernel);
  std::set<int> changing;
  walk(kernel.root(), [&](const Op& op) {
    if (op.opcode != Opcode::Store && op.opcode != Opcode::Atomic) return;
    for (const int root : provenance.roots_of(op.operands[0]))
      if (provenance.roots[root].space != MemoryRoot::Space::Local) changing.insert(root);
  });
  const auto may_change = [&](const Op& op) {
    return op.opcode == Opcode::Load &&
           std::ranges::any_of(provenance.roots_of(op.operands[0]),
                               [&](int root) { return changing.contains(root); });
  };
  std::set<const Op*> spins;
  walk(kernel.root(), [&](const Op& loop) {
    if (loop.opcode != Opcode::Loop || !contains_if(loop, may_change) ||
        traits_within(loop).has_any(trait::waits))
      return;
    const std::set<const Value*> read = analysis::loaded_values(loop);
    const auto leaves = [&](const Op& op) {
      return op.opcode == Opcode::Exit && !loop.body().contains(op.target->parent);
    };
    const auto is_own_way_out = [&](const Op* op) {
      return op->opcode == Opcode::If && !read.contains(op->operands[0]) &&
             !op->operands[0]->is_constant() && contains_if(*op, leaves);
    };
    if (std::ranges::none_of(loop.body().ops, is_own_way_out)) spins.insert(&loop);
  });
  return spins;
}

class SpinMarker final : public Rewriter {
public:
  SpinMarker(const Function& source, Builder& builder, const std::set<const Op*>& spins)
      : Rewriter(source, builder), spins_(spins) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Repeat && spins_.contains(op.enclosing()))
      b.append(Opcode::Sleep, {b.uint32(0)}, Attributes::of(SleepKind::Instant));
    copy(op);
  }

  const std::set<const Op*>& spins_;
};

} // namespace

FunctionPtr mark_spins(const Function& kernel) {
  const std::set<const Op*> spins = find_spins(kernel);
  return spins.empty() ? nullptr : rewritten<SpinMarker>(kernel, spins);
}

} // namespace ws::cpu
