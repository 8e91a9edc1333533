// LLVM may merge the end of a loop's body with like code from before the loop:
//
//   if t == 0: take_job()                  again:  take_job()
//   while True:                       =>   while True:
//       syncthreads(); work()                  syncthreads(); work()
//       if t == 0: take_job()                  if t == 0: goto again
//
// That is the same for one thread. But there are now two loops, and lane 0 is held back at the end
// of the inner one while the others go round it. LLVM neither copies nor merges a Reconverge, so
// one before the loop and one at its end leave it a single way in and a single way round.

#include "passes/wavefronts/pin_loops.h"

#include "ir/rewriter.h"
#include "ir/warps.h"

namespace ws::passes {
namespace {

using namespace ir;

bool involves_other_lanes(const Op& op) {
  return op.opcode == Opcode::Barrier || op.opcode == Opcode::AnyInWavefront || is_warp_op(op);
}

class LoopPinner final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    const Op& loop = op.opcode == Opcode::Repeat ? *op.enclosing() : op;
    if (loop.opcode == Opcode::Loop && contains_if(loop, involves_other_lanes))
      b.append(Opcode::Reconverge);
    copy(op);
  }
};

} // namespace

FunctionPtr pin_loops(const Function& kernel) { return rewritten<LoopPinner>(kernel); }

} // namespace ws::passes
