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
    const auto update = [&](Value* old) {
      return updated_element(b, op.imm<AtomicKind>(), old, access);
    };
    bind(op.result(), update_by_swapping(b, access, update));
  }
};

} // namespace

FunctionPtr expand_atomics(const Function& function) { return rewritten<AtomicExpander>(function); }

} // namespace ws::passes
