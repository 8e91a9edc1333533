// Keeps the lanes of an AMD wavefront together in each loop that involves other lanes, by a
// Reconverge before the loop and one at the end of its body. That is no instruction at all.
//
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

#include "gpu/pin_loops.h"

#include "ir/rewriter.h"

namespace ws::gpu {
namespace {

using namespace ir;

/// All that means the same whichever other lanes are active.
constexpr Traits independent = trait::solitary | trait::shares | trait::orders | trait::sleeps;

class LoopPinner final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    const Op& loop = op.opcode == Opcode::Repeat ? *op.enclosing() : op;
    if (loop.opcode == Opcode::Loop && !traits_within(loop).within(independent))
      b.append(Opcode::Reconverge);
    copy(op);
  }
};

} // namespace

FunctionPtr pin_loops(const Function& kernel) { return rewritten<LoopPinner>(kernel); }

} // namespace ws::gpu
