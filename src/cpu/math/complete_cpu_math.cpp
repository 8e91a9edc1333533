// Puts formulas in place of the math functions that SLEEF lacks, is slow at, or gives for only part
// of their domain:
//
//   y = rsqrt(x)   =>   y = 1 / sqrt(x)
//   y = asinh(x)   =>   y = asinh(x), but log(|x|) + log(2) with the sign of x where x * x
//   overflows
//
// The tests hold each to the error bound that docs/math.md states.

#include "cpu/math/complete_cpu_math.h"

#include "cpu/math/approximations.h"
#include "ir/rewriter.h"

#include <numbers>

namespace ws::cpu {
namespace {

using namespace ir;

/// exp(x) / 2, for an x near the logarithm of the greatest float.
Term half_exp(Term x) {
  // Subtracting a multiple of x's last place is exact.
  const long double ln2 = std::numbers::ln2_v<long double>;
  const int places = digits_of(x.dtype()) - 11;
  const long double coarse = std::ldexp(std::ceil(std::ldexp(ln2, places)), -places);
  const Term power = exp(x - static_cast<double>(coarse));
  return power + power * static_cast<double>(std::expm1(coarse - ln2));
}

class MathCompleter final : public Rewriter {
public:
  MathCompleter(const Function& source, Builder& builder, bool has_fma)
      : Rewriter(source, builder), has_fma_(has_fma) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode != Opcode::Math || op.operands.size() != 1) return copy(op);
    bind(op.result(), complete(op.imm<MathFunction>(), {b, lookup(op.operands[0])}).value());
  }

  Term complete(MathFunction function, Term x) const {
    const bool is_single = x.dtype() == DType::Float32;
    const double largest = max_power_of_two(x.dtype());
    const auto beyond = [&](Term is_beyond, const std::function<Term()>& formula) {
      return unless(is_beyond, formula, call(function, x));
    };
    const auto log_of_double = [&] { return log(abs(x)) + std::numbers::ln2; };
    switch (function) {
    case MathFunction::Rsqrt: return 1 / sqrt(x);
    case MathFunction::Erfinv: return erfinv(x, has_fma_);
    case MathFunction::Erfcx: return erfcx(x, has_fma_);
    case MathFunction::Erf: return is_single ? erf_float32(x, has_fma_) : call(function, x);
    case MathFunction::Tanh: return is_single ? tanh_float32(x, has_fma_) : call(function, x);
    case MathFunction::Gamma: return call(function, x.to(DType::Float64)).to(x.dtype());
    case MathFunction::Sinh:
      return beyond(abs(x) > std::log(largest), [&] { return with_sign(half_exp(abs(x)), x); });
    case MathFunction::Cosh:
      return beyond(abs(x) > std::log(largest), [&] { return half_exp(abs(x)); });
    case MathFunction::Asinh:
      return beyond(abs(x) > std::sqrt(largest), [&] { return with_sign(log_of_double(), x); });
    case MathFunction::Acosh: return beyond(x > std::sqrt(largest), log_of_double);
    case MathFunction::Log1p: return beyond(x > std::sqrt(largest), [&] { return log(x); });
    case MathFunction::Lgamma:
      return beyond(x > std::sqrt(largest), [&] { return x * (log(x) - 1); });
    default: return call(function, x);
    }
  }

  bool has_fma_;
};

} // namespace

FunctionPtr complete_cpu_math(const Function& function, bool has_fma) {
  return rewritten<MathCompleter>(function, has_fma);
}

} // namespace ws::cpu
