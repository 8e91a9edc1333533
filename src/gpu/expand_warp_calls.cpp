// AMD's only general exchange between lanes reads from a lane given by number. This spells the
// other warp calls with that:
//
//   y = shfl_down(mask, x, 4)    =>   y = shfl(mask, x, lane + 4 if lane + 4 < 32 else lane)
//   m = match_any(mask, x)       =>   m = the lanes k of the mask for which shfl(mask, x, k) == x
//
// These are CUDA's definitions of them, and the same lanes take part.

#include "gpu/expand_warp_calls.h"

#include "ir/rewriter.h"
#include "ir/warps.h"

namespace ws::gpu {
namespace {

using namespace ir;

class WarpCallExpander final : public Rewriter {
public:
  WarpCallExpander(const Function& source, Builder& builder, bool keeps_patterns)
      : Rewriter(source, builder), keeps_patterns_(keeps_patterns) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode != Opcode::Shuffle && op.opcode != Opcode::Match) return copy(op);
    const Values operands = lookup_all(op.operands);
    if (op.opcode == Opcode::Match) return bind(op.result(), match(operands[0], operands[1]));
    if (keeps_patterns_ && op.imm<ShuffleMode>() == ShuffleMode::Xor && operands[2]->is_constant())
      return copy(op);
    Value* lane = shuffle_source(b, op.imm<ShuffleMode>(), lane_in_warp(b), operands[2]);
    bind(op.result(), read_lane(operands[0], operands[1], lane));
  }

  Value* read_lane(Value* mask, Value* value, Value* lane) {
    return b.emit(Opcode::Shuffle, value->type, {mask, value, lane},
                  Attributes::of(ShuffleMode::Index));
  }

  Value* match(Value* mask, Value* value) {
    Value* present = b.emit(Opcode::Ballot, DType::UInt32, {mask, b.boolean(true)});
    return b.bit_and(present, lanes_where(b, [&](Value* lane) {
                       return b.eq(read_lane(mask, value, lane), value);
                     }));
  }

  bool keeps_patterns_;
};

} // namespace

FunctionPtr expand_warp_calls(const Function& kernel, bool keeps_patterns) {
  return rewritten<WarpCallExpander>(kernel, keeps_patterns);
}

} // namespace ws::gpu
