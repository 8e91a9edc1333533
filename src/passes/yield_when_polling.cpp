#include "passes/yield_when_polling.h"

#include "ir/dependence.h"
#include "ir/rewriter.h"

namespace ws::passes {
namespace {

using namespace ir;

/// Whether a branch decides more than which stores are made.
bool steers(const Op& branch) {
  const auto jumps_out = [&](const Op& op) {
    return op.target && op.target != &branch && op.target->body().contains(branch.parent);
  };
  return !branch.results.empty() || contains_if(branch, jumps_out);
}

class PollingYielder final : public Rewriter {
public:
  PollingYielder(const Function& source, Builder& builder)
      : Rewriter(source, builder), uses_(count_uses(source)) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Repeat && is_polling_loop(*op.enclosing(), uses_))
      b.append(Opcode::Barrier, {}, Attributes::of(WaitKind::Warp));
    copy(op);
  }

  std::vector<int> uses_;
};

} // namespace

bool sees_other_threads(const Op& op, const std::vector<int>& uses) {
  return op.opcode == Opcode::Fence || op.opcode == Opcode::Sleep ||
         (op.opcode == Opcode::Atomic && uses[op.result()->id] > 0);
}

bool is_polling_loop(const Op& loop, const std::vector<int>& uses) {
  if (!contains_if(loop, [&](const Op& op) { return sees_other_threads(op, uses); })) return false;
  const std::set<const Value*> read = loaded_values(loop);
  return contains_if(loop, [&](const Op& op) {
    return op.opcode == Opcode::If && read.contains(op.operands[0]) && steers(op);
  });
}

bool polls(const Function& kernel) {
  const std::vector<int> uses = count_uses(kernel);
  return contains_if(kernel.root(), [&](const Op& op) {
    return op.opcode == Opcode::Loop && is_polling_loop(op, uses);
  });
}

FunctionPtr yield_when_polling(const Function& kernel) { return rewritten<PollingYielder>(kernel); }

} // namespace ws::passes
