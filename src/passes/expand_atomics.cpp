// Turns the float atomics that no hardware does our way into compare-and-swap loops:
//
//                                guess = bits of *p
//   old = atomic.max(p, x)  =>   loop: found = cas(p, guess, bits of max(guess, x))
//                                      if found == guess: break, else guess = found
//
// The swap succeeds only if the element still holds what the new value was made from, so the whole
// update takes effect at that one moment. A failed swap means that another thread's succeeded.

#include "passes/expand_atomics.h"

#include "ir/atomics.h"
#include "ir/rewriter.h"

namespace ws::passes {
namespace {

using namespace ir;

class AtomicExpander final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    if (op.opcode != Opcode::Atomic || !op.result()->type.is_float() || op.attributes.is_private ||
        op.imm<AtomicKind>() == AtomicKind::Add)
      return copy(op);
    const Access access = Access::of(op.opcode, lookup_all(op.operands));
    // Bits are compared, since a NaN equals nothing.
    const auto attempt = [&](Op& loop, const Values& guess) {
      Value* old = b.bitcast(guess[0], access.value->type.dtype);
      Access swap = access;
      swap.expected = guess[0];
      swap.value = b.reinterpret(updated_element(b, op.imm<AtomicKind>(), old, access));
      Value* found = b.atomic(AtomicKind::CompareAndSwap, swap);
      b.exit_if(b.eq(found, guess[0]), loop, {old});
      return Values{found};
    };
    bind(op.result(),
         b.loop({b.reinterpret(b.load(access.value->type, access.pointer))}, attempt)[0]);
  }
};

} // namespace

FunctionPtr expand_atomics(const Function& function) { return rewritten<AtomicExpander>(function); }

} // namespace ws::passes
