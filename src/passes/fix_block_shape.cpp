// Makes the block's shape a constant, so that index arithmetic and bounds fold:
//
//   i = blockIdx.x * blockDim.x + threadIdx.x   =>   i = blockIdx.x * 64 + threadIdx.x
//   if threadIdx.x < 64: work()                      work()
//
// It is legal because such code is only ever launched with that shape.

#include "passes/fix_block_shape.h"

#include "ir/rewriter.h"
#include "support/text.h"

namespace ws::passes {
namespace {

using namespace ir;

class BlockShapeFixer final : public Rewriter {
public:
  BlockShapeFixer(const Function& source, Builder& builder, const Dim3& block)
      : Rewriter(source, builder), block_(block) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::BlockDim)
      return bind(op.result(), b.constant(DType::Int32, block_.at(op.imm())));
    if (op.opcode == Opcode::Check && op.imm<FaultKind>() == FaultKind::BlockSize &&
        lookup(op.operands[0])->is(0))
      throw LaunchError(concat("the block has ", volume(block_), " threads, but this call needs ",
                               to_string(op.operands.back()->integer()), quote(op.location)));
    copy(op);
    if (op.opcode == Opcode::ThreadIdx)
      bind(op.result(), b.assume(lookup(op.result()), 0, block_.at(op.imm()) - 1));
  }

  Dim3 block_;
};

} // namespace

FunctionPtr fix_block_shape(const Function& kernel, const Dim3& block) {
  return rewritten<BlockShapeFixer>(kernel, block);
}

} // namespace ws::passes
