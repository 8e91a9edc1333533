#include "passes/tune/rotate_barriers.h"

#include "ir/rewriter.h"
#include "ir/warps.h"
#include "passes/uniformity.h"
#include "passes/yield_when_polling.h"

#include <algorithm>

namespace ws::passes {
namespace {

using namespace ir;

const Op* closing_barrier(const Op& loop) {
  if (loop.opcode != Opcode::Loop || !repeated_values(loop)) return nullptr;
  const std::vector<Op*>& ops = loop.body().ops;
  const auto last = std::find_if(ops.rbegin() + 1, ops.rend(),
                                 [](const Op* op) { return op->effect() != Effect::Pure; });
  return last != ops.rend() && (*last)->opcode == Opcode::Barrier ? *last : nullptr;
}

class BarrierRotator final : public Rewriter {
public:
  BarrierRotator(const Function& source, Builder& builder) : Rewriter(source, builder) {
    for (const Op* op : ops_reached_together(source))
      if (const Op* barrier = closing_barrier(*op)) moved_[op] = barrier;
  }

private:
  void rewrite(const Op& op) override {
    const auto moved = moved_.find(op.enclosing());
    if (moved == moved_.end()) return copy(op);
    if (&op == op.parent->ops.front()) b.append(Opcode::Barrier);
    if (&op != moved->second) copy(op);
  }

  std::map<const Op*, const Op*> moved_;
};

} // namespace

std::span<Op* const> ops_reached_together(const Function& kernel) {
  const std::vector<int> uses = count_uses(kernel);
  const Uniformity uniformity(kernel, Uniformity::Among::block());
  const auto may_poll = [&](const Op& op) { return sees_other_threads(op, uses); };
  // The others may join such threads only from a later barrier or warp call.
  const auto waits_apart = [&](const Op& op) {
    if (op.opcode != Opcode::Barrier && op.opcode != Opcode::BarrierCount &&
        op.opcode != Opcode::GridSync && !is_warp_call(op))
      return false;
    const Op* outer = op.enclosing();
    while (outer->parent && !uniformity.is_divergent(*outer)) outer = outer->enclosing();
    return outer->parent != nullptr;
  };
  const std::vector<Op*>& ops = kernel.root().body().ops;
  return {ops.begin(), std::ranges::find_if(ops, [&](const Op* op) {
            return contains_if(*op, may_poll) || contains_if(*op, waits_apart);
          })};
}

FunctionPtr rotate_barriers(const Function& kernel) { return rewritten<BarrierRotator>(kernel); }

} // namespace ws::passes
