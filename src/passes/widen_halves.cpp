// Does arithmetic on 16-bit floats in float32, where the target lacks it:
//
//   z = x / y      =>   z = float16(float32(x) / float32(y))
//
// float32 has over twice the digits of either 16-bit float, so one operation in it, rounded again,
// is still correctly rounded. Anything that starts with more digits is first rounded to odd: an
// inexact result gets its last bit set, which keeps it on the right side of every later tie.

#include "passes/widen_halves.h"

#include "ir/atomics.h"
#include "ir/rewriter.h"
#include "ir/term.h"

#include <algorithm>

namespace ws::passes {
namespace {

using namespace ir;

/// `nearest` is `nearest + error`, rounded.
Term round_to_odd(Term nearest, Term error) {
  const Term is_inexact = abs(error) > 0;
  const Term went_outwards = is_inexact && (has_sign_bit(error) != has_sign_bit(nearest));
  const DType integer = unsigned_of(nearest.dtype());
  return ((nearest.bits() - went_outwards.to(integer)) | is_inexact.to(integer))
      .bitcast(nearest.dtype());
}

/// Any number as a float32 that rounds to 16 bits as the number itself does.
Term float32_to_round(Term x) {
  if (bits_of(x.dtype()) <= 16 || x.dtype() == DType::Float32) return x.to(DType::Float32);
  if (is_integer(x.dtype()) && bits_of(x.dtype()) == 64) {
    // float64 lacks the last 11 bits of the largest integers.
    const Term is_large = x > 0x1p53 || (is_signed(x.dtype()) ? x < -0x1p53 : x != x);
    const Term low_bits = x & 0x7ff;
    x = where(is_large && low_bits != 0, (x - low_bits) | 0x800, x);
  }
  const Term wide = x.to(DType::Float64);
  const Term nearest = wide.to(DType::Float32);
  const Term error = wide - nearest.to(DType::Float64);
  return round_to_odd(nearest, where(abs(error) > 0, with_sign(1, error), 0).to(DType::Float32));
}

/// For operands that came from 16 bits, whose product is exact in float64.
Term multiply_add_to_round(Term x, Term y, Term z) {
  const Term product = x.to(DType::Float64) * y.to(DType::Float64);
  const Term addend = z.to(DType::Float64);
  const Term sum = product + addend;
  const Term addend_as_added = sum - product;
  return round_to_odd(sum, (product - (sum - addend_as_added)) + (addend - addend_as_added));
}

/// float32's exponent bias less float16's, in the place of float32's exponent.
constexpr int bias_difference = (127 - 15) << 23;

// For a CPU that cannot convert, LLVM would call functions that only a recent libgcc has. These two
// also work on whole vectors.
Term float32_of_float16(Term x) {
  const Term bits = x.bits().to(DType::UInt32);
  const Term magnitude = bits & 0x7fff;
  const Term subnormal = (magnitude.to(DType::Int32).to(DType::Float32) * 0x1p-24).bits();
  const Term normal = (magnitude << 13) + bias_difference;
  const Term special = where(magnitude > 0x7c00, normal | 0x7fc00000, 0x7f800000);
  const Term wide = where(magnitude < 0x400, subnormal, where(magnitude < 0x7c00, normal, special));
  return (wide | ((bits & 0x8000) << 16)).bitcast(DType::Float32);
}

Term float16_of_float32(Term x) {
  const Term magnitude = x.bits() & 0x7fffffff;
  // The last place of 0.5 is that of a subnormal float16, so the sum does the rounding.
  const Term subnormal = (magnitude.bitcast(DType::Float32) + 0.5).bits() & 0x7ff;
  const Term normal = (magnitude - bias_difference + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  const Term special = where(magnitude > 0x7f800000, ((magnitude >> 13) & 0x3ff) | 0x7e00, 0x7c00);
  const Term narrow =
      where(magnitude < 0x38800000, subnormal, where(magnitude < 0x47800000, normal, special));
  return (narrow | ((x.bits() >> 16) & 0x8000)).to(DType::UInt16).bitcast(DType::Float16);
}

bool is_native_to_gpus(const Op& op) {
  constexpr std::array native{Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma, Opcode::Neg,
                              Opcode::Eq,  Opcode::Ne,  Opcode::Lt,  Opcode::Le};
  if (op.opcode == Opcode::Convert)
    return op.result()->type == DType::Float16 && !is_half(op.operands[0]->type.dtype);
  const bool is_abs = op.opcode == Opcode::Math && op.imm<MathFunction>() == MathFunction::Fabs;
  return op.operands[0]->type == DType::Float16 &&
         (is_abs || std::ranges::find(native, op.opcode) != native.end());
}

class HalfWidener final : public Rewriter {
public:
  HalfWidener(const Function& source, Builder& builder, HalfSupport support)
      : Rewriter(source, builder), is_gpu_(support == HalfSupport::Arithmetic),
        converts_float16_(support != HalfSupport::None) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Atomic && is_half(op.result()->type.dtype) && !is_gpu_)
      return add_atomically(op);
    if (!op.has(trait::computes) || op.operands.empty()) return copy(op);
    const DType dtype = op.result()->type.dtype;
    if ((!is_half(dtype) && !is_half(op.operands[0]->type.dtype)) ||
        (is_gpu_ && is_native_to_gpus(op)))
      return copy(op);
    const Term wide = calculate(op);
    bind(op.result(), (is_half(dtype) ? narrow(wide, dtype) : wide.to(dtype)).value());
  }

  /// The only atomic that works on their values is the sum.
  void add_atomically(const Op& op) {
    Access access = Access::of(op.opcode, lookup_all(op.operands));
    access.name = op.attributes.symbol;
    const Term added = widen({b, access.value});
    const auto update = [&](Value* old) {
      return narrow(widen({b, old}) + added, old->type.dtype).value();
    };
    bind(op.result(), update_by_swapping(b, access, update));
  }

  Term calculate(const Op& op) {
    Values operands;
    for (const Value* operand : op.operands)
      operands.push_back(widen({b, lookup(operand)}).value());
    const Term first(b, operands[0]);
    if (op.opcode == Opcode::Convert) return first;
    if (op.opcode == Opcode::Fma)
      return multiply_add_to_round(first, {b, operands[1]}, {b, operands[2]});
    const DType dtype = op.result()->type.is_bool() ? DType::Bool : DType::Float32;
    return {b, b.emit(op.opcode, dtype, std::move(operands), op.attributes)};
  }

  Term widen(Term x) const {
    if (!is_half(x.dtype())) return x;
    if (x.dtype() == DType::Float16 && !converts_float16_) return float32_of_float16(x);
    if (is_gpu_ || x.dtype() == DType::Float16) return x.to(DType::Float32);
    return (x.bits().to(DType::UInt32) << 16).bitcast(DType::Float32);
  }

  Term narrow(Term wide, DType dtype) const {
    const Term x = float32_to_round(wide);
    if (dtype == DType::Float16 && !converts_float16_) return float16_of_float32(x);
    if (is_gpu_ || dtype == DType::Float16) return x.to(dtype);
    const Term bits = x.bits();
    const Term rounded = bits + 0x7fff + ((bits >> 16) & 1);
    constexpr int quiet_bit = 1 << 22;
    return (where(is_nan(x), bits | quiet_bit, rounded) >> 16).to(DType::UInt16).bitcast(dtype);
  }

  bool is_gpu_;
  bool converts_float16_;
};

} // namespace

FunctionPtr widen_halves(const Function& function, HalfSupport support) {
  return rewritten<HalfWidener>(function, support);
}

} // namespace ws::passes
