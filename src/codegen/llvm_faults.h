// Ways round faults in LLVM 22 that give wrong results. Each has a test in test_edge_values.py,
// which tells whether a later LLVM still needs it. The numbers are those of LLVM's pull requests.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace ws::codegen {

/// Call it once, before any code is generated.
void switch_off_faulty_passes();

/// The features of an AMD machine that have to be switched off.
const char* safe_amdgpu_features(std::string_view architecture);

enum class Extremum : uint8_t { Min, Max };

/// Of two floats. It ignores one NaN, and takes -0 to be less than 0.
llvm::Value* safe_extremum(llvm::IRBuilderBase& b, Extremum which, llvm::Value* x, llvm::Value* y);

/// Makes LLVM assume that memory has changed, so that a polling loop reads it again.
llvm::CallInst* forget_memory(llvm::IRBuilderBase& b);

/// For AMD, whose barriers do not count as stores, so that a load can sink below them to its use.
void keep_loads_above(llvm::IRBuilderBase& b);

// Call these on an optimised module, just before its code is generated.
void avoid_nvptx_faults(const llvm::Module& module, const llvm::TargetMachine& machine);
void avoid_amdgpu_faults(llvm::Module& module, const llvm::TargetMachine& machine);

} // namespace ws::codegen
