#include "codegen/avx2_masks.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace ws::codegen {
namespace {

constexpr unsigned register_bits = 256;

/// LLVM would merge a load, a blend and a store into a masked store, which is much slower
/// on AMD's processors. It leaves a volatile load alone.
void keep_blend(llvm::StoreInst& store) {
  auto* blend = llvm::dyn_cast<llvm::SelectInst>(store.getValueOperand());
  if (!blend || !blend->getCondition()->getType()->isVectorTy()) return;
  for (llvm::Value* side : {blend->getTrueValue(), blend->getFalseValue()})
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(side);
        load && load->getPointerOperand() == store.getPointerOperand())
      load->setVolatile(true);
}

/// For these LLVM needs no shuffles.
bool tests_any_or_all(const llvm::User* user) {
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(user);
  const auto* bits =
      test && test->isEquality() ? llvm::dyn_cast<llvm::ConstantInt>(test->getOperand(1)) : nullptr;
  return bits && (bits->isZero() || bits->isMinusOne());
}

/// LLVM would pack a comparison's registers into one, through a chain of slow shuffles. Taking the
/// bits from each register is quicker.
void pack_by_register(llvm::BitCastInst& packed) {
  auto* comparison = llvm::dyn_cast<llvm::CmpInst>(packed.getOperand(0));
  if (!comparison || !packed.getType()->isIntegerTy()) return;
  const unsigned lanes = packed.getType()->getIntegerBitWidth();
  const unsigned lane_bits = comparison->getOperand(0)->getType()->getScalarSizeInBits();
  if (lane_bits < 32 || lanes * lane_bits <= register_bits ||
      llvm::all_of(packed.users(), tests_any_or_all))
    return;

  llvm::IRBuilder<> b(&packed);
  const unsigned count = register_bits / lane_bits;
  llvm::Value* all = nullptr;
  for (unsigned first = 0; first < lanes; first += count) {
    const auto part = [&](unsigned side) {
      return b.CreateShuffleVector(comparison->getOperand(side),
                                   llvm::createSequentialMask(first, count, 0));
    };
    llvm::Value* left = part(0);
    llvm::Value* truths = b.CreateCmp(comparison->getPredicate(), left, part(1));
    llvm::Value* bits = b.CreateZExt(b.CreateBitCast(truths, b.getIntNTy(count)), packed.getType());
    all = all ? b.CreateOr(all, b.CreateShl(bits, first)) : bits;
  }
  packed.replaceAllUsesWith(all);
}

} // namespace

void speed_up_avx2_masks(llvm::Module& module) {
  for (llvm::Function& function : module)
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) keep_blend(*store);
      if (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(&instruction)) pack_by_register(*cast);
    }
}

} // namespace ws::codegen
