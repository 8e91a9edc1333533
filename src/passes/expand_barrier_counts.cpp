// Spells a counting barrier with plain ones, for the CPU and AMD:
//
//                                    counter = 0;                   barrier
//   n = syncthreads_count(c)   =>    if c: atomic.add(counter, 1);  barrier
//                                    n = counter;                   barrier
//
// The counter is in shared memory. The three barriers keep clearing, counting and reading apart, so
// one counter serves every such call.

#include "passes/expand_barrier_counts.h"

#include "ir/rewriter.h"

namespace ws::passes {
namespace {

using namespace ir;

class CountExpander final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    if (op.opcode != Opcode::BarrierCount) return copy(op);
    Value* counter = b.address(counter_);
    // Every thread resets it, since any one of them may have returned.
    b.store(counter, b.constant(DType::Int32, 0));
    b.append(Opcode::Barrier);
    b.when(lookup(op.operands[0]),
           [&] { b.atomic(AtomicKind::Add, b.access(counter, {}, b.constant(DType::Int32, 1))); });
    b.append(Opcode::Barrier);
    bind(op.result(), b.load(DType::Int32, counter));
    b.append(Opcode::Barrier);
  }

  std::shared_ptr<const Allocation> counter_ =
      std::make_shared<Allocation>(Allocation{Allocation::Space::Shared, size_of(DType::Int32)});
};

} // namespace

FunctionPtr expand_barrier_counts(const Function& kernel) {
  return rewritten<CountExpander>(kernel);
}

} // namespace ws::passes
