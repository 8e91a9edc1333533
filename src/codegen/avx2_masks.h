#pragma once

#include <llvm/IR/Module.h>

namespace ws::codegen {

/// Steers LLVM away from two slow ways to handle masks before AVX-512. It runs after the optimiser.
void speed_up_avx2_masks(llvm::Module& module);

} // namespace ws::codegen
