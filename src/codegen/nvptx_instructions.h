// The PTX instructions that LLVM does not pick by itself.
#pragma once

#include "codegen/target.h"

namespace ws::codegen {

inline llvm::Value* nvvm(LlvmBuilder& b, const std::string& name,
                         llvm::ArrayRef<llvm::Value*> arguments = {}) {
  return b.CreateIntrinsic(llvm::Intrinsic::lookupIntrinsicID("llvm.nvvm." + name), {}, arguments);
}

/// See Target::emit_own_way. `chip` is such as 90.
llvm::Value* emit_ptx_instruction(LlvmBuilder& b, const ir::Op& op,
                                  llvm::ArrayRef<llvm::Value*> operands, int chip);

} // namespace ws::codegen
