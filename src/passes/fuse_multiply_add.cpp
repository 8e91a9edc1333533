// Fuses a float product whose only use is a sum or a difference:
//
//   t = a * b
//   y = t - c      =>   y = fma(a, b, -c)
//
// This changes the rounding, which the `fuse` option allows. A product with another use is left, so
// that no value is seen both rounded and unrounded.

#include "passes/fuse_multiply_add.h"

#include "ir/rewriter.h"

namespace ws::passes {
namespace {

using namespace ir;

class Fuser final : public Rewriter {
public:
  Fuser(const Function& source, Builder& builder)
      : Rewriter(source, builder), uses_(count_uses(source)) {}

private:
  void rewrite(const Op& op) override {
    const bool subtracts = op.opcode == Opcode::Sub;
    if (op.opcode != Opcode::Add && !subtracts) return copy(op);
    // Most targets have no 16-bit FMA, and all must agree.
    if (!op.result()->type.is_float() || is_half(op.result()->type.dtype)) return copy(op);
    for (const size_t side : {0, 1}) {
      const Op* product = defined_by(op.operands[side], Opcode::Mul);
      if (!product || uses_[product->result()->id] != 1) continue;
      Values operands =
          lookup_all({product->operands[0], product->operands[1], op.operands[1 - side]});
      Value*& subtracted = operands[side == 0 ? 2 : 0];
      if (subtracts) subtracted = b.negate(subtracted);
      return bind(op.result(), b.emit(Opcode::Fma, op.result()->type, std::move(operands)));
    }
    copy(op);
  }

  std::vector<int> uses_;
};

} // namespace

FunctionPtr fuse_multiply_add(const Function& function) { return rewritten<Fuser>(function); }

} // namespace ws::passes
