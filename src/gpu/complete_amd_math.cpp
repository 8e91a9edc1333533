// Mends AMD's math library at the ends of its functions' domains:
//
//   y = expm1(x)   =>   y = x if x == 0 else expm1(x)      which keeps the sign of -0
//
// Each case gives what C and the other targets do, and the tests hold it to docs/math.md.

#include "gpu/complete_amd_math.h"

#include "ir/rewriter.h"
#include "ir/term.h"

namespace ws::gpu {
namespace {

using namespace ir;

Term completed(MathFunction function, Term x) {
  const auto usual = [&] { return call(function, x); };
  switch (function) {
  // These lose the sign of a zero.
  case MathFunction::Expm1:
  case MathFunction::Log1p:
  case MathFunction::J1: return where(x == 0, x, usual());
  // This loses the sign when it overflows.
  case MathFunction::I1: return with_sign(call(function, abs(x)), x);
  // In float32 it is tens of units out in the last place, and underflows too early.
  case MathFunction::Gamma: return call(function, x.to(DType::Float64)).to(x.dtype());
  // It overflows too early.
  case MathFunction::Lgamma:
    return unless(
        x > std::sqrt(max_power_of_two(x.dtype())), [&] { return x * (log(x) - 1); }, usual());
  default: return usual();
  }
}

class MathCompleter final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    if (op.opcode != Opcode::Math || op.operands.size() != 1) return copy(op);
    bind(op.result(), completed(op.imm<MathFunction>(), {b, lookup(op.operands[0])}).value());
  }
};

} // namespace

FunctionPtr complete_amd_math(const Function& function) {
  return rewritten<MathCompleter>(function);
}

} // namespace ws::gpu
