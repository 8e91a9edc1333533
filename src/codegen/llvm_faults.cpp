#include "codegen/llvm_faults.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/CommandLine.h>

namespace ws::codegen {
namespace {

unsigned char* combine_bits(llvm::TargetLoweringBase& lowering);

/// LLVM has a way to switch a target's DAG combine on, but none to switch it off. An explicit
/// instantiation may name the private array that holds the switches.
template <auto array> struct CombineAccess {
  friend unsigned char* combine_bits(llvm::TargetLoweringBase& lowering) { return lowering.*array; }
};
template struct CombineAccess<&llvm::TargetLoweringBase::TargetDAGCombineArray>;

/// Rewriting the IR would not do: LLVM makes the patterns that these combines match by itself. Each
/// thread has its own machines, so nothing else is compiling with this one.
void switch_off_combine(llvm::ISD::NodeType node, const llvm::Module& module,
                        const llvm::TargetMachine& machine) {
  for (const llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const llvm::TargetLowering* lowering = machine.getSubtargetImpl(function)->getTargetLowering();
    combine_bits(*const_cast<llvm::TargetLowering*>(lowering))[node / 8] &= ~(1U << node % 8);
  }
}

/// 201186 and 202753: numbers that are known to be small are divided in float32, whose quotient can
/// be one too large from 23 bits on.
bool is_nearly_small_division(const llvm::Instruction& instruction) {
  if (!instruction.isIntDivRem() || llvm::isa<llvm::Constant>(instruction.getOperand(1)))
    return false;
  const auto signed_bits = [&](unsigned operand) {
    return llvm::ComputeMaxSignificantBits(instruction.getOperand(operand),
                                           instruction.getDataLayout(), nullptr, &instruction);
  };
  return signed_bits(0) > 23 && signed_bits(0) <= 25 && signed_bits(1) <= 25;
}

/// A float32 product that is rounded to float16 becomes `x * y + 0`, which is never -0.
bool narrows_a_product(const llvm::Instruction& instruction) {
  const auto* product = llvm::isa<llvm::FPTruncInst>(instruction)
                            ? llvm::dyn_cast<llvm::Instruction>(instruction.getOperand(0))
                            : nullptr;
  return product && product->getOpcode() == llvm::Instruction::FMul &&
         instruction.getType()->getScalarType()->isHalfTy();
}

/// `0 - x` is taken for `-x`, which differs if x is 0.
bool subtracts_from_zero(const llvm::Instruction& instruction) {
  using namespace llvm::PatternMatch;
  return match(&instruction, m_FSub(m_PosZeroFP(), m_Value()));
}

/// Passes it through an empty piece of assembly, after which LLVM knows nothing of it.
void hide_first_operand(llvm::Instruction& instruction) {
  llvm::Value* operand = instruction.getOperand(0);
  auto* type = llvm::FunctionType::get(operand->getType(), {operand->getType()}, false);
  llvm::CallInst* hidden =
      llvm::IRBuilder<>(&instruction)
          .CreateCall(llvm::InlineAsm::get(type, "", "=v,0", false), {operand});
  hidden->setDoesNotAccessMemory();
  instruction.setOperand(0, hidden);
}

} // namespace

void switch_off_faulty_passes() {
  // With AVX-512, it turns `mask & 255` into a move between mask registers, which the register
  // allocator takes for a plain copy. The default is changed, since lld resets all options to
  // theirs.
  if (llvm::cl::Option* option =
          llvm::cl::getRegisteredOptions().lookup("disable-x86-domain-reassignment"))
    static_cast<llvm::cl::opt<bool>*>(option)->setInitialValue(true);
}

const char* safe_amdgpu_features(std::string_view architecture) {
  // With gfx11's half registers, a 16-bit `copysign` can take its size from the wrong register.
  return architecture.starts_with("gfx11") ? "-real-true16" : "";
}

llvm::Value* safe_extremum(llvm::IRBuilderBase& b, Extremum which, llvm::Value* x, llvm::Value* y) {
  const bool is_min = which == Extremum::Min;
  if (!b.GetInsertBlock()->getModule()->getTargetTriple().isX86())
    return is_min ? b.CreateMinimumNum(x, y) : b.CreateMaximumNum(x, y);
  // On x86, those give NaN for a NaN and an operand that is known to be a number.
  llvm::Value* ignoring_zeros = is_min ? b.CreateMinNum(x, y) : b.CreateMaxNum(x, y);
  const auto is_nonzero = llvm::PatternMatch::m_NonZeroFP();
  if (llvm::PatternMatch::match(x, is_nonzero) || llvm::PatternMatch::match(y, is_nonzero))
    return ignoring_zeros;
  // Equal numbers differ at most in the sign of a zero.
  llvm::Type* type = x->getType();
  llvm::Type* bits = type->getWithNewType(b.getIntNTy(type->getScalarSizeInBits()));
  llvm::Value* merged = b.CreateBinOp(is_min ? llvm::Instruction::Or : llvm::Instruction::And,
                                      b.CreateBitCast(x, bits), b.CreateBitCast(y, bits));
  return b.CreateSelect(b.CreateFCmpOEQ(x, y), b.CreateBitCast(merged, type), ignoring_zeros);
}

llvm::CallInst* forget_memory(llvm::IRBuilderBase& b) {
  return b.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(b.getVoidTy(), false), "", "~{memory}", true));
}

void keep_loads_above(llvm::IRBuilderBase& b) {
  // Only the machine passes then see a store, so uniform loads after it can still be scalar.
  forget_memory(b)->setOnlyAccessesInaccessibleMemory();
}

void avoid_nvptx_faults(const llvm::Module& module, const llvm::TargetMachine& machine) {
  // 201165: `n < 64 ? x << n : 0` becomes a bare shift, which reads only 32 bits of `n`.
  switch_off_combine(llvm::ISD::SELECT, module, machine);
}

void avoid_amdgpu_faults(llvm::Module& module, const llvm::TargetMachine& machine) {
  // `(x + y) + carry` becomes one addition, whose own carry out differs if x + y wraps.
  switch_off_combine(llvm::ISD::UADDO_CARRY, module, machine);
  switch_off_combine(llvm::ISD::USUBO_CARRY, module, machine);
  for (llvm::Function& function : module)
    for (llvm::Instruction& instruction : llvm::instructions(function))
      if (is_nearly_small_division(instruction) || narrows_a_product(instruction) ||
          subtracts_from_zero(instruction))
        hide_first_operand(instruction);
}

} // namespace ws::codegen
