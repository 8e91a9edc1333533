#include "passes/yield_when_polling.h"

#include "ir/rewriter.h"

#include <algorithm>
#include <set>

namespace ws::passes {
namespace {

using namespace ir;

/// The values of a loop that depend on what it reads from memory.
std::set<const Value*> values_read_in(const Op& loop) {
  std::set<const Value*> read;
  const auto pass_on = [&](const Values& given, const Values& receivers) {
    for (size_t at = 0; at < given.size(); ++at)
      if (read.contains(given[at])) read.insert(receivers[at]);
  };
  const auto visit = [&](const Op& op) {
    if (op.opcode == Opcode::Exit) return pass_on(op.operands, op.target->results);
    if (op.opcode == Opcode::Loop) return pass_on(op.operands, op.body().parameters);
    if (op.opcode == Opcode::Repeat) return pass_on(op.operands, op.parent->parameters);
    if (is_access(op) ||
        std::ranges::any_of(op.operands, [&](const Value* value) { return read.contains(value); }))
      read.insert(op.results.begin(), op.results.end());
  };
  for (size_t known = -1; known != read.size(); walk(loop, visit)) known = read.size();
  return read;
}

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
    if (op.opcode == Opcode::Repeat && polls(*op.enclosing()))
      b.append(Opcode::Barrier, {}, Attributes::of(WaitKind::Warp));
    copy(op);
  }

  bool polls(const Op& loop) const {
    const auto sees_other_threads = [&](const Op& op) {
      return op.opcode == Opcode::Fence || op.opcode == Opcode::Sleep ||
             (op.opcode == Opcode::Atomic && uses_[op.result()->id] > 0);
    };
    if (!contains_if(loop, sees_other_threads)) return false;
    const std::set<const Value*> read = values_read_in(loop);
    return contains_if(loop, [&](const Op& op) {
      return op.opcode == Opcode::If && read.contains(op.operands[0]) && steers(op);
    });
  }

  std::vector<int> uses_;
};

} // namespace

FunctionPtr yield_when_polling(const Function& kernel) { return rewritten<PollingYielder>(kernel); }

} // namespace ws::passes
