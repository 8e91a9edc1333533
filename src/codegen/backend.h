#pragma once

#include "codegen/codegen.h"
#include "codegen/target.h"

#include <llvm/Target/TargetMachine.h>

namespace ws::codegen {

/// Registers LLVM's targets, the first time it is called.
void initialize_llvm();

std::unique_ptr<llvm::TargetMachine>
make_machine(const std::string& triple, llvm::StringRef processor, llvm::StringRef features);

/// Emits, optimises and generates code for one function.
std::string generate(const ir::Function& function, Target& target, Output output);

} // namespace ws::codegen
