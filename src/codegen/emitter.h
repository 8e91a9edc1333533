#pragma once

#include "codegen/target.h"

namespace ws::codegen {

/// Adds the function to `module`. It must have no calls, indexed accesses or checks left.
void emit_function(const ir::Function& function, Target& target, llvm::Module& module);

/// The LLVM type of a value in a register. A 16-bit float is an integer, which any target can move.
llvm::Type* llvm_type(llvm::LLVMContext& context, ir::Type type);
/// The same, but for arithmetic, where a 16-bit float is a float.
llvm::Type* llvm_float_type(llvm::LLVMContext& context, ir::Type type);

/// An elementwise op, or null if `op` is of another kind. The result is never poison.
llvm::Value* emit_arithmetic(LlvmBuilder& builder, const Target& target, const ir::Op& op,
                             llvm::ArrayRef<llvm::Value*> operands);

} // namespace ws::codegen
