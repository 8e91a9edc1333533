#pragma once

#include "codegen/backend.h"

namespace ws::codegen {

/// What NVIDIA and AMD have in common.
class GpuTarget : public Target {
public:
  GpuTarget(const GpuOptions& options, const std::string& triple, const char* features = "")
      : options(options), machine_(machine_for(triple, options.architecture, features)) {}

  llvm::TargetMachine& machine() const final { return machine_; }
  /// Even unoptimised, the math libraries' branches for other chips have to go.
  std::string pipeline(const llvm::Module& /*module*/, bool optimize) const override {
    return optimize ? "default<O3>"
                    : "default<O0>,function(sroa,instsimplify,simplifycfg),globaldce";
  }
  bool wants_line_info() const final { return options.line_info; }
  unsigned global_address_space() const final { return 1; }
  void describe_access(llvm::Instruction& instruction, const ir::Op& op) const override;

protected:
  /// The part of `declare_entry` that both vendors need.
  void declare_kernel(llvm::Function& function, llvm::CallingConv::ID convention) const;

  struct MathLibrary {
    std::string name;
    std::string prefix; ///< Of its functions' names.
    std::string path;
    std::string remedy;
  };

  /// Links in those of the library's functions that the module calls, reading no others.
  static void link(llvm::Module& module, const MathLibrary& library);

  /// Applies `move` to each 32-bit word of `value`.
  static llvm::Value* word_by_word(LlvmBuilder& b, llvm::Value* value,
                                   llvm::function_ref<llvm::Value*(llvm::Value*)> move);

  llvm::Value* shared_address(LlvmBuilder& b, const ir::Allocation& allocation);

  const GpuOptions& options;

private:
  llvm::TargetMachine& machine_;
  std::map<const ir::Allocation*, llvm::GlobalVariable*> shared_;
};

std::string compile_for_nvidia(const ir::Function& kernel, const GpuOptions& options,
                               Output output);
std::string compile_for_amd(const ir::Function& kernel, const GpuOptions& options, Output output);

} // namespace ws::codegen
