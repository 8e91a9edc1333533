#include "passes/index_shuffles.h"

#include "ir/rewriter.h"
#include "ir/warps.h"

namespace ws::passes {
namespace {

using namespace ir;

class ShuffleIndexer final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    if (op.opcode != Opcode::Shuffle) return copy(op);
    Values operands = lookup_all(op.operands);
    operands[2] = shuffle_source(b, op.imm<ShuffleMode>(), lane_in_warp(b), operands[2]);
    bind(op.result(), b.emit(Opcode::Shuffle, op.result()->type, std::move(operands),
                             Attributes::of(ShuffleMode::Index)));
  }
};

} // namespace

FunctionPtr index_shuffles(const Function& kernel) { return rewritten<ShuffleIndexer>(kernel); }

} // namespace ws::passes
