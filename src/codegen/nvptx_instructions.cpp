#include "codegen/nvptx_instructions.h"

#include "codegen/emitter.h"
#include "ir/access.h"
#include "ir/spelling.h"
#include "support/text.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/PatternMatch.h>

namespace ws::codegen {
namespace {

using ir::Opcode;
using llvm::Value;

/// `cvt` saturates as we do. But it gives 0 for NaN only from float32 to 32 bits.
Value* float_to_integer(LlvmBuilder& b, Value* x, DType from, DType to) {
  if (!is_float(from) || is_half(from) || !is_integer(to) || bits_of(to) < 32) return nullptr;
  Value* whole = nvvm(b,
                      concat(from == DType::Float32 ? "f2" : "d2", is_signed(to) ? "" : "u",
                             bits_of(to) == 32 ? "i" : "ll", ".rz"),
                      {x});
  if (from == DType::Float32 && bits_of(to) == 32) return whole;
  return b.CreateSelect(b.CreateFCmpUNO(x, x), llvm::Constant::getNullValue(whole->getType()),
                        whole);
}

/// `chosen`, if the condition is that it is NaN. Otherwise null.
Value* tested_for_nan(Value* condition, Value* chosen) {
  using namespace llvm::PatternMatch;
  const auto x = m_Specific(chosen);
  return match(condition, m_SpecificFCmp(llvm::FCmpInst::FCMP_UNE, x, x)) ? chosen : nullptr;
}

/// A `min` or `max` that gives NaN if an operand is NaN comes as selects around the usual one.
Value* extremum_with_nan(LlvmBuilder& b, llvm::ArrayRef<Value*> select) {
  Value* inner = select[2];
  llvm::SmallVector<Value*> tested{tested_for_nan(select[0], select[1])};
  if (!tested[0]) return nullptr;
  if (auto* second = llvm::dyn_cast<llvm::SelectInst>(inner)) {
    tested.push_back(tested_for_nan(second->getCondition(), second->getTrueValue()));
    inner = second->getFalseValue();
  }
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(inner);
  const llvm::Intrinsic::ID id = call ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic;
  if (id != llvm::Intrinsic::minimumnum && id != llvm::Intrinsic::maximumnum) return nullptr;
  const auto is_covered = [&](Value* operand) {
    return llvm::is_contained(tested, operand) ||
           llvm::PatternMatch::match(operand, llvm::PatternMatch::m_NonNaN());
  };
  const auto is_operand = [&](Value* x) { return llvm::is_contained(call->args(), x); };
  if (!llvm::all_of(call->args(), is_covered) || !llvm::all_of(tested, is_operand)) return nullptr;
  return b.CreateBinaryIntrinsic(id == llvm::Intrinsic::minimumnum ? llvm::Intrinsic::minimum
                                                                   : llvm::Intrinsic::maximum,
                                 call->getArgOperand(0), call->getArgOperand(1));
}

/// Only an access to global memory still has its hint.
Value* hinted_access(LlvmBuilder& b, const ir::Op& op, llvm::ArrayRef<Value*> operands) {
  const ir::Type type = ir::element_of(op);
  const auto bits = static_cast<unsigned>(8 * type.bytes());
  // PTX has no registers of 8 bits.
  llvm::Type* held = b.getIntNTy(std::max(bits, 16U));
  const char letter = bits == 64 ? 'l' : bits == 32 ? 'r' : 'h';
  const std::string suffix = concat(".global.", ir::imm_names(op.opcode)[op.imm()], ".b", bits);
  const auto call = [&](llvm::Type* result, const std::string& text, const std::string& constraints,
                        llvm::ArrayRef<Value*> arguments) {
    return b.CreateCall(llvm::InlineAsm::get(function_type(result, arguments), text,
                                             constraints + ",~{memory}", true),
                        arguments);
  };
  Value* address = b.CreateAddrSpaceCast(operands[0], b.getPtrTy(1));
  if (op.opcode == Opcode::Store)
    return call(b.getVoidTy(), concat("st", suffix, " [$0], $1;"), concat("l,", letter),
                {address, b.CreateZExt(b.CreateBitCast(operands.back(), b.getIntNTy(bits)), held)});
  Value* loaded =
      call(held, concat("ld", suffix, " $0, [$1];"), concat("=", letter, ",l"), address);
  return b.CreateBitCast(b.CreateTrunc(loaded, b.getIntNTy(bits)), llvm_type(b.getContext(), type));
}

} // namespace

Value* emit_ptx_instruction(LlvmBuilder& b, const ir::Op& op, llvm::ArrayRef<Value*> operands,
                            int chip) {
  if (ir::has_cache_hint(op)) return hinted_access(b, op, operands);
  if (op.opcode == Opcode::Convert)
    return float_to_integer(b, operands[0], op.operands[0]->type.dtype, op.result()->type.dtype);
  if (op.opcode == Opcode::Select && op.result()->type == DType::Float32 && chip >= 80)
    return extremum_with_nan(b, operands);
  return nullptr;
}

} // namespace ws::codegen
