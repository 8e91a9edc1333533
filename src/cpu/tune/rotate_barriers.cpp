// Moves a barrier from the end of a loop's body to its start:
//
//   for k in range(n):           loop:
//       work(k)             =>       barrier
//       barrier                      if k >= n: break
//                                    work(k)
//
// Splitting into phases copies all the code up to the first barrier, which here would be a whole
// round. Every barrier is still passed where it was, and there is one more before the first round.
// That one does no harm, as the loop is among `ops_reached_together`. Any other loop is left.

#include "cpu/tune/rotate_barriers.h"

#include "analysis/convergence.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

/// By their loops.
using Barriers = std::map<const Op*, const Op*>;

const Op* closing_barrier(const Op& loop) {
  if (loop.opcode != Opcode::Loop || !repeated_values(loop)) return nullptr;
  const std::vector<Op*>& ops = loop.body().ops;
  const auto last =
      std::find_if(ops.rbegin() + 1, ops.rend(), [](const Op* op) { return !op->is_pure(); });
  return last != ops.rend() && (*last)->opcode == Opcode::Barrier ? *last : nullptr;
}

class BarrierRotator final : public Rewriter {
public:
  BarrierRotator(const Function& source, Builder& builder, const Barriers& moved)
      : Rewriter(source, builder), moved_(moved) {}

private:
  void rewrite(const Op& op) override {
    const auto moved = moved_.find(op.enclosing());
    if (moved == moved_.end()) return copy(op);
    if (&op == op.parent->ops.front()) b.append(Opcode::Barrier);
    if (&op != moved->second) copy(op);
  }

  const Barriers& moved_;
};

} // namespace

FunctionPtr rotate_barriers(const Function& kernel) {
  if (!contains_if(kernel.root(), closing_barrier)) return nullptr;
  Barriers moved;
  for (const Op* op : analysis::ops_reached_together(kernel))
    if (const Op* barrier = closing_barrier(*op)) moved[op] = barrier;
  return moved.empty() ? nullptr : rewritten<BarrierRotator>(kernel, moved);
}

} // namespace ws::cpu
