#include "codegen/emitter.h"
#include "codegen/llvm_faults.h"
#include "ir/ranges.h"

namespace ws::codegen {
namespace {

using ir::Opcode;
using llvm::Value;

Value* number(const Value* like, int64_t value) {
  return llvm::ConstantInt::getSigned(like->getType(), value, /*ImplicitTrunc=*/true);
}

Value* emit_wrapping(LlvmBuilder& b, llvm::Instruction::BinaryOps opcode, const ir::Op& op,
                     Value* x, Value* y) {
  Value* result = b.CreateBinOp(opcode, x, y);
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(result);
  if (!instruction || !ir::never_wraps(op)) return result;
  if (is_signed(op.result()->type.dtype)) instruction->setHasNoSignedWrap();
  else instruction->setHasNoUnsignedWrap();
  return result;
}

Value* emit_division(LlvmBuilder& b, const ir::Op& op, Value* x, Value* y) {
  const bool wants_quotient = op.opcode == Opcode::FloorDiv;
  const ir::Range divisors = op.operands[1]->range;
  Value* zero = number(x, 0);
  Value* never = llvm::ConstantInt::getFalse(llvm::CmpInst::makeCmpResultType(x->getType()));
  // Hardware traps on a zero divisor, and on the least integer divided by -1.
  Value* by_zero = divisors.low > 0 ? never : b.CreateICmpEQ(y, zero);
  Value* by_minus_one = divisors.low >= 0 ? never : b.CreateICmpEQ(y, number(y, -1));
  Value* divisor = b.CreateSelect(b.CreateOr(by_zero, by_minus_one), number(y, 1), y);

  if (op.operands[0]->range.low >= 0 && divisors.low >= 0)
    return wants_quotient ? b.CreateSelect(by_zero, zero, b.CreateUDiv(x, divisor))
                          : b.CreateURem(x, divisor);

  Value* quotient = b.CreateSDiv(x, divisor);
  Value* remainder = b.CreateSub(x, b.CreateMul(quotient, divisor));
  Value* rounded_up = b.CreateAnd(b.CreateICmpNE(remainder, zero),
                                  b.CreateICmpSLT(b.CreateXor(remainder, divisor), zero));
  if (!wants_quotient) return b.CreateAdd(remainder, b.CreateSelect(rounded_up, divisor, zero));
  quotient = b.CreateAdd(quotient, b.CreateSExt(rounded_up, x->getType()));
  return b.CreateSelect(by_zero, zero, b.CreateSelect(by_minus_one, b.CreateNeg(x), quotient));
}

Value* emit_shift(LlvmBuilder& b, const ir::Op& op, Value* x, Value* count) {
  const DType dtype = op.result()->type.dtype;
  const bool is_in_range = op.operands[1]->range.within(0, bits_of(dtype) - 1);
  Value* widest = number(count, bits_of(dtype) - 1);
  if (op.opcode == Opcode::Shr && is_signed(dtype))
    return b.CreateAShr(
        x, is_in_range ? count : b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, widest));
  Value* shifted = op.opcode == Opcode::Shl ? b.CreateShl(x, count) : b.CreateLShr(x, count);
  return is_in_range ? shifted
                     : b.CreateSelect(b.CreateICmpULE(count, widest), shifted, number(x, 0));
}

Value* emit_float_to_integer(LlvmBuilder& b, Value* x, DType to, llvm::Type* type) {
  if (!type->isVectorTy())
    return b.CreateIntrinsic(
        type, is_signed(to) ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat, {x});
  // LLVM would expand the saturating intrinsic one lane at a time.
  const auto real = [&](Int128 limit) {
    return llvm::ConstantFP::get(x->getType(), static_cast<double>(limit));
  };
  Value* result = b.CreateFreeze(is_signed(to) ? b.CreateFPToSI(x, type) : b.CreateFPToUI(x, type));
  result = b.CreateSelect(b.CreateFCmpOLE(x, real(min_of(to))),
                          number(result, static_cast<int64_t>(min_of(to))), result);
  result = b.CreateSelect(b.CreateFCmpOGE(x, real(max_of(to) + 1)),
                          number(result, static_cast<int64_t>(max_of(to))), result);
  return b.CreateSelect(b.CreateFCmpUNO(x, x), number(result, 0), result);
}

Value* emit_conversion(LlvmBuilder& b, const ir::Op& op, Value* x) {
  const DType from = op.operands[0]->type.dtype;
  const DType to = op.result()->type.dtype;
  llvm::Type* type = llvm_float_type(b.getContext(), op.result()->type);
  if (op.imm<ir::ConvertKind>() == ir::ConvertKind::InRange)
    return b.CreateFreeze(b.CreateFPToSI(x, type));
  if (is_float(from))
    return is_float(to) ? b.CreateFPCast(x, type) : emit_float_to_integer(b, x, to, type);
  if (is_float(to)) return is_signed(from) ? b.CreateSIToFP(x, type) : b.CreateUIToFP(x, type);
  return b.CreateIntCast(x, type, is_signed(from));
}

Value* emit_math(LlvmBuilder& b, const Target& target, const ir::Op& op,
                 llvm::ArrayRef<Value*> operands) {
  std::string_view supplier = target.supplier_of(info(op.imm<ir::MathFunction>()));
  const llvm::IRBuilderBase::FastMathFlagGuard guard(b);
  if (supplier.starts_with('~')) {
    supplier.remove_prefix(1);
    b.getFastMathFlags().setApproxFunc();
  }
  if (supplier == "/") return b.CreateFDiv(operands[0], operands[1]);
  if (!supplier.starts_with("llvm.")) return target.call_math(b, supplier, operands);
  return b.CreateIntrinsic(operands[0]->getType(), llvm::Intrinsic::lookupIntrinsicID(supplier),
                           operands);
}

Value* emit_float_op(LlvmBuilder& b, Opcode opcode, llvm::ArrayRef<Value*> operands) {
  Value* x = operands.front();
  Value* y = operands.back();
  switch (opcode) {
  case Opcode::Add: return b.CreateFAdd(x, y);
  case Opcode::Sub: return b.CreateFSub(x, y);
  case Opcode::Mul: return b.CreateFMul(x, y);
  case Opcode::Div: return b.CreateFDiv(x, y);
  case Opcode::Neg: return b.CreateFNeg(x);
  case Opcode::Fma: return b.CreateIntrinsic(x->getType(), llvm::Intrinsic::fma, operands);
  case Opcode::Min: return safe_extremum(b, Extremum::Min, x, y);
  case Opcode::Max: return safe_extremum(b, Extremum::Max, x, y);
  case Opcode::Eq: return b.CreateFCmpOEQ(x, y);
  case Opcode::Ne: return b.CreateFCmpUNE(x, y);
  case Opcode::Lt: return b.CreateFCmpOLT(x, y);
  case Opcode::Le: return b.CreateFCmpOLE(x, y);
  default: return nullptr;
  }
}

Value* emit_integer_op(LlvmBuilder& b, const ir::Op& op, Value* x, Value* y) {
  namespace intrinsic = llvm::Intrinsic;
  const bool has_sign = is_signed(op.operands[0]->type.dtype);
  switch (op.opcode) {
  case Opcode::Add: return emit_wrapping(b, llvm::Instruction::Add, op, x, y);
  case Opcode::Sub: return emit_wrapping(b, llvm::Instruction::Sub, op, x, y);
  case Opcode::Mul: return emit_wrapping(b, llvm::Instruction::Mul, op, x, y);
  case Opcode::FloorDiv:
  case Opcode::FloorMod: return emit_division(b, op, x, y);
  case Opcode::And: return b.CreateAnd(x, y);
  case Opcode::Or: return b.CreateOr(x, y);
  case Opcode::Xor: return b.CreateXor(x, y);
  case Opcode::Shl:
  case Opcode::Shr: return emit_shift(b, op, x, y);
  case Opcode::Min:
    return b.CreateBinaryIntrinsic(has_sign ? intrinsic::smin : intrinsic::umin, x, y);
  case Opcode::Max:
    return b.CreateBinaryIntrinsic(has_sign ? intrinsic::smax : intrinsic::umax, x, y);
  case Opcode::TrailingZeros: return b.CreateBinaryIntrinsic(intrinsic::cttz, x, b.getFalse());
  case Opcode::LeadingZeros: return b.CreateBinaryIntrinsic(intrinsic::ctlz, x, b.getFalse());
  case Opcode::PopCount: return b.CreateUnaryIntrinsic(intrinsic::ctpop, x);
  case Opcode::BitReverse: return b.CreateUnaryIntrinsic(intrinsic::bitreverse, x);
  case Opcode::Eq: return b.CreateICmpEQ(x, y);
  case Opcode::Ne: return b.CreateICmpNE(x, y);
  case Opcode::Lt: return has_sign ? b.CreateICmpSLT(x, y) : b.CreateICmpULT(x, y);
  case Opcode::Le: return has_sign ? b.CreateICmpSLE(x, y) : b.CreateICmpULE(x, y);
  default: return nullptr;
  }
}

Value* emit_calculation(LlvmBuilder& b, const Target& target, const ir::Op& op,
                        llvm::ArrayRef<Value*> held) {
  const ir::Type type = op.operands[0]->type;
  llvm::SmallVector<Value*> operands(held);
  if (type.is_float())
    for (Value*& operand : operands)
      operand = b.CreateBitCast(operand, llvm_float_type(b.getContext(), type));

  Value* result = nullptr;
  if (op.opcode == Opcode::Convert) result = emit_conversion(b, op, operands[0]);
  else if (op.opcode == Opcode::Math) result = emit_math(b, target, op, operands);
  else if (type.is_float()) result = emit_float_op(b, op.opcode, operands);
  else result = emit_integer_op(b, op, operands.front(), operands.back());
  return result ? b.CreateBitCast(result, llvm_type(b.getContext(), op.result()->type)) : nullptr;
}

} // namespace

Value* emit_arithmetic(LlvmBuilder& b, const Target& target, const ir::Op& op,
                       llvm::ArrayRef<Value*> operands) {
  if (operands.empty() || !op.is_pure()) return nullptr;
  switch (op.opcode) {
  case Opcode::Assume: return operands[0];
  case Opcode::Select: return b.CreateSelect(operands[0], operands[1], operands[2]);
  case Opcode::Bitcast:
    return b.CreateBitOrPointerCast(operands[0], llvm_type(b.getContext(), op.result()->type));
  case Opcode::Offset: return b.CreatePtrAdd(operands[0], operands[1]);
  case Opcode::Splat:
  case Opcode::Extract:
  case Opcode::Permute: return nullptr;
  default: return emit_calculation(b, target, op, operands);
  }
}

} // namespace ws::codegen
