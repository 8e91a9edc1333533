#pragma once

#include "codegen/codegen.h"
#include "codegen/target.h"

#include <llvm/Target/TargetMachine.h>

#include <shared_mutex>

namespace ws::codegen {

/// Registers LLVM's targets, the first time it is called.
void initialize_llvm();

/// Each thread keeps its own, since making one takes as long as compiling a small kernel.
llvm::TargetMachine& machine_for(const std::string& triple, llvm::StringRef processor,
                                 llvm::StringRef features);

/// lld resets LLVM's process-wide options, so it runs alone. Compilations share this lock.
std::shared_mutex& llvm_options_lock();

/// Emits, optimises and generates code for one function.
std::string generate(const ir::Function& function, Target& target, Output output, bool optimize);

} // namespace ws::codegen
