// Puts a copy of each callee's body in place of its call:
//
//   y = f(x)                      y = Scope:
//   def f(a):                =>       if x < 0: Exit 0
//       if a < 0: return 0            Exit x * 2
//       return a * 2
//
// A return is an Exit from the callee's outermost Scope, so it means the same inside the caller. A
// recursive callee is first made a loop, by recursion.cpp.

#include "passes/inline_calls.h"

#include "ir/errors.h"
#include "ir/rewriter.h"
#include "passes/recursion.h"
#include "support/text.h"

namespace ws::passes {
namespace {

using namespace ir;

/// Later passes recurse once for each level.
constexpr int max_call_site_nesting = 1000;

class Inliner final : public Rewriter {
public:
  Inliner(const Function& source, Builder& builder, Recursions& recursions,
          size_t first_captured_word, Location call_site = {})
      : Rewriter(source, builder), recursions_(recursions),
        first_captured_word_(first_captured_word) {
    caller = std::move(call_site);
  }

private:
  void rewrite(const Op& op) override {
    const std::shared_ptr<const Allocation>& allocation = op.attributes.allocation;
    if (op.opcode == Opcode::Call) {
      check_limits();
      Inliner callee(*recursions_.without_recursion(*op.attributes.callee), b, recursions_,
                     first_captured_word_, b.location);
      bind_all(op.results, callee.rewrite_inline(lookup_all(op.operands)));
    } else if (op.opcode == Opcode::CapturedWord) {
      bind(op.result(), b.function().parameters().at(first_captured_word_ + op.imm()));
    } else if (allocation && allocation->space == Allocation::Space::Local &&
               !recursions_.stacks().owns(allocation.get())) {
      // Each call gets its own local arrays; shared ones belong to the line that declares them.
      bind(op.result(), b.address(std::make_shared<Allocation>(*allocation)));
    } else {
      copy(op);
    }
  }

  void check_limits() const {
    int nesting = 0;
    for (const Op* op = b.region().owner; op; op = op->enclosing()) ++nesting;
    if (nesting > max_call_site_nesting)
      throw CompileError(
          b.location,
          concat("this call is nested more than ", max_call_site_nesting, " levels deep"),
          "Flatten the chain of device functions.");
    if (b.function().op_count() > max_kernel_ops)
      throw CompileError(
          b.location,
          concat("with its calls inlined, the kernel exceeds ", max_kernel_ops, " operations"),
          "Call device functions in loops instead of repeating the calls.");
  }

  Recursions& recursions_;
  size_t first_captured_word_;
};

} // namespace

FunctionPtr inline_calls(const Function& kernel, size_t first_captured_word) {
  Recursions recursions;
  return rewritten<Inliner>(kernel, recursions, first_captured_word);
}

} // namespace ws::passes
