#pragma once

#include "ir/ir.h"
#include "ir/math_functions.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace llvm {
class TargetMachine;
class TargetPassConfig;
} // namespace llvm

namespace ws::codegen {

using LlvmBuilder = llvm::IRBuilder<>;

/// The little that the emitter cannot say in the same way for every machine.
class Target {
public:
  virtual ~Target() = default;

  virtual llvm::TargetMachine& machine() const = 0;
  /// The optimisation pipeline, in the syntax of `opt -passes`.
  virtual std::string pipeline(const llvm::Module& module, bool optimize) const = 0;
  virtual bool wants_line_info() const { return false; }
  virtual void adjust_code_generator(llvm::TargetPassConfig& /*config*/) const {}

  /// Names the function and sets its calling convention and attributes.
  virtual void declare_entry(llvm::Function& function) const = 0;
  /// This target's column of ir/math_functions.def.
  virtual std::string_view supplier_of(const ir::MathFunctionInfo& function) const = 0;
  /// Calls a supplier that is a function of the target's math library.
  virtual llvm::Value* call_math(LlvmBuilder& builder, std::string_view name,
                                 llvm::ArrayRef<llvm::Value*> arguments) const = 0;
  virtual unsigned global_address_space() const = 0;
  /// The sync scope that covers every thread of a launch.
  virtual llvm::StringRef atomic_scope() const = 0;
  /// Positions, shared memory, and the ops by which threads work together.
  virtual llvm::Value* emit_thread_op(LlvmBuilder& builder, const ir::Op& op,
                                      llvm::ArrayRef<llvm::Value*> operands) = 0;
  /// Null unless this target has better instructions for the op than the emitter's.
  virtual llvm::Value* emit_own_way(LlvmBuilder& /*builder*/, const ir::Op& /*op*/,
                                    llvm::ArrayRef<llvm::Value*> /*operands*/) const {
    return nullptr;
  }
  /// Adds what LLVM should know of the instruction that the emitter has made of an access.
  virtual void describe_access(llvm::Instruction& /*instruction*/, const ir::Op& /*op*/) const {}
  virtual void link_libraries(llvm::Module& /*module*/) const {}
  /// Called between the optimiser and the code generator.
  virtual void adjust_optimized(llvm::Module& /*module*/) const {}
};

/// Says that the access's data will not be needed again soon.
inline void mark_nontemporal(llvm::Instruction& access) {
  llvm::Constant* one = llvm::ConstantInt::get(llvm::Type::getInt32Ty(access.getContext()), 1);
  access.setMetadata(llvm::LLVMContext::MD_nontemporal,
                     llvm::MDNode::get(access.getContext(), llvm::ConstantAsMetadata::get(one)));
}

inline llvm::FunctionType* function_type(llvm::Type* result,
                                         llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> parameters;
  for (const llvm::Value* argument : arguments) parameters.push_back(argument->getType());
  return llvm::FunctionType::get(result, parameters, false);
}

/// Calls a function that touches no memory, declaring it if need be. By default, its result is of
/// its first argument's type.
inline llvm::Value* call_pure(LlvmBuilder& builder, const std::string& name,
                              llvm::ArrayRef<llvm::Value*> arguments,
                              llvm::Type* result = nullptr) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::CallInst* call = builder.CreateCall(
      module.getOrInsertFunction(
          name, function_type(result ? result : arguments[0]->getType(), arguments)),
      arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

} // namespace ws::codegen
