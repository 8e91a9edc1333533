#include "derive/slopes.h"

#include "ir/errors.h"

#include <numbers>

namespace ws::derive {
namespace {

using namespace ir;
using enum MathFunction;
using std::numbers::inv_sqrtpi;
using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::pi;

/// The derivative of lgamma. It is reflected, and then moved up to where its series converges.
Term digamma(Term given) {
  constexpr int shift = 10;
  const Term x = given.to(DType::Float64);
  const Term positive = where(x < 0, 1 - x, x);
  Term passed = x.constant(0);
  for (int step = 0; step < shift; ++step) passed = passed + 1 / (positive + step);
  const Term far = positive + shift;
  const Term small = 1 / (far * far);
  Term series = x.constant(0);
  for (const double term :
       {1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12})
    series = (series + term) * small;
  const Term right = log(far) - 0.5 / far - series - passed;
  return where(x < 0, right - pi / call(Tan, pi * call(Remainder, x, 1)), right).to(given.dtype());
}

/// The derivative of J1 or I1, given the function of order 0.
Term first_order_slope(Term zeroth, Term first, Term x) {
  return where(x == 0, 0.5, zeroth - first / x);
}

Term slope_of_unary(MathFunction function, Term x, Term y) {
  switch (function) {
  case Fabs: return with_sign(1, x);
  case Sqrt:
  case FastSqrt: return 0.5 / y;
  case Rsqrt: return -0.5 * y / x;
  case Cbrt: return 1 / (3 * y * y);
  case Exp:
  case FastExp: return y;
  case Exp2: return y * ln2;
  case Exp10: return y * ln10;
  case Expm1: return exp(x);
  case Log:
  case FastLog: return 1 / x;
  case Log2:
  case FastLog2: return (1 / ln2) / x;
  case Log10:
  case FastLog10: return (1 / ln10) / x;
  case Log1p: return 1 / (1 + x);
  case Sin: return cos(x);
  case FastSin: return call(FastCos, x);
  case Cos: return -sin(x);
  case FastCos: return -call(FastSin, x);
  case Tan:
  case FastTan: return 1 + y * y;
  case Asin: return 1 / sqrt((1 - x) * (1 + x));
  case Acos: return -1 / sqrt((1 - x) * (1 + x));
  case Atan: return 1 / (1 + x * x);
  case Sinh: return call(Cosh, x);
  case Cosh: return call(Sinh, x);
  case Tanh:
  case FastTanh: return (1 - y) * (1 + y);
  case Asinh: return 1 / hypot(x, x.constant(1));
  case Acosh: return 1 / (sqrt(x - 1) * sqrt(x + 1));
  case Atanh: return 1 / ((1 - x) * (1 + x));
  case Erf: return 2 * inv_sqrtpi * exp(-x * x);
  case Erfc: return -2 * inv_sqrtpi * exp(-x * x);
  case Erfcx: return 2 * (x * y - inv_sqrtpi);
  case Erfinv: return 0.5 / inv_sqrtpi * exp(y * y);
  case Gamma: return y * digamma(x);
  case Lgamma: return digamma(x);
  case J0: return -call(J1, x);
  case J1: return first_order_slope(call(J0, x), y, x);
  case Y0: return -call(Y1, x);
  case Y1: return call(Y0, x) - y / x;
  case I0: return call(I1, x);
  case I1: return first_order_slope(call(I0, x), y, x);
  default: throw InternalError("a math function has no derivative");
  }
}

Term slope_of_binary(MathFunction function, bool is_first, Term x, Term y, Term result) {
  switch (function) {
  case Copysign: return with_sign(1, x) * with_sign(1, y);
  case Remainder:
  case Fmod: return is_first ? x.constant(1) : call(Rint, (result - x) / y);
  case Hypot: return where(result == 0, 0, (is_first ? x : y) / result);
  case Atan2: {
    const Term size = hypot(x, y);
    return (is_first ? y : -x) / size / size;
  }
  case FastDivide: return is_first ? 1 / y : -result * (1 / y);
  case Pow:
  case FastPow:
    if (!is_first) return where(x == 0, 0, result * log(x));
    return where(y == 0, 0, y * call(function, x, y - 1));
  default: throw InternalError("a math function has no derivative");
  }
}

} // namespace

bool carries_derivative(const Op& op, size_t operand) {
  if (op.results.empty() || !op.result()->type.is_float() || !op.operands[operand]->type.is_float())
    return false;
  if (op.opcode == Opcode::Slopes) return operand % 2 == 1;
  if (op.opcode == Opcode::Libdevice)
    return std::ssize(op.operands) == op.imm() || operand == op.imm<size_t>();
  if (op.opcode != Opcode::Math) return op.is_pure() || op.opcode == Opcode::Shuffle;
  const auto function = op.imm<MathFunction>();
  const bool is_step =
      function == Floor || function == Ceil || function == Trunc || function == Rint;
  return !is_step && (function != Copysign || operand == 0);
}

Term slope_of(const Op& op, size_t operand, const Values& operands, Term result) {
  // Formulas of several steps would lose too much in 16 bits.
  const DType dtype = is_half(result.dtype()) ? DType::Float32 : result.dtype();
  const auto input = [&](size_t at) { return result.with(operands[at]).to(dtype); };
  const Term wide = result.to(dtype);
  const auto slope = [&] {
    switch (op.opcode) {
    case Opcode::Slopes: return input(operand + 1);
    case Opcode::Mul: return input(1 - operand);
    case Opcode::Fma: return operand == 2 ? wide.constant(1) : input(1 - operand);
    case Opcode::Div: return slope_of_binary(FastDivide, operand == 0, input(0), input(1), wide);
    case Opcode::Math:
      return operands.size() == 1
                 ? slope_of_unary(op.imm<MathFunction>(), input(0), wide)
                 : slope_of_binary(op.imm<MathFunction>(), operand == 0, input(0), input(1), wide);
    default: throw InternalError("an op has no derivative");
    }
  };
  return slope().to(result.dtype());
}

} // namespace ws::derive
