// The CPU interleaves the local arrays of a gang's threads, so their strides are multiples of
// LocalInterleave. A kernel would notice if it read `strides`, or needed the array contiguous for a
// `view` or a `reshape`. In such a kernel that factor becomes 1:
//
//   stride = LocalInterleave * 4           stride = 4
//   out[0] = ShowStride(stride)       =>   out[0] = 4
//
// It is legal because assign_gangs interleaves only where a LocalInterleave is left.

#include "passes/settle_local_layout.h"

#include "analysis/dependence.h"
#include "ir/rewriter.h"

namespace ws::passes {
namespace {

using namespace ir;

bool shows_layout(const Op& op) {
  return op.opcode == Opcode::ShowStride ||
         (op.opcode == Opcode::Check && op.imm<FaultKind>() == FaultKind::Contiguity);
}

bool sees_interleaving(const Function& kernel) {
  // A recursion keeps strides in memory, which it reads without indices.
  const auto may_be_interleaved = [](const Op& op) {
    return op.opcode == Opcode::LocalInterleave || (is_access(op) && !is_indexed_access(op));
  };
  const std::set<const Value*> interleaved =
      analysis::dependent_values(kernel.root(), may_be_interleaved, std::mem_fn(&Op::is_pure));
  return contains_if(kernel.root(), [&](const Op& op) {
    return shows_layout(op) && interleaved.contains(op.operands[0]);
  });
}

class LayoutSettler final : public Rewriter {
public:
  LayoutSettler(const Function& source, Builder& builder)
      : Rewriter(source, builder), is_seen_(sees_interleaving(source)) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::ShowStride) bind(op.result(), lookup(op.operands[0]));
    else if (op.opcode == Opcode::LocalInterleave && is_seen_) bind(op.result(), b.int64(1));
    else copy(op);
  }

  bool is_seen_;
};

} // namespace

FunctionPtr settle_local_layout(const Function& kernel) {
  return contains_if(kernel.root(), shows_layout) ? rewritten<LayoutSettler>(kernel) : nullptr;
}

} // namespace ws::passes
