#include "codegen/linking.h"

#include "abi/linked_kernel.h"
#include "codegen/lld.h"
#include "codegen/processors.h"

#include <llvm/IR/LegacyPassManager.h>

namespace ws::codegen {
namespace {

void add_table(llvm::Module& module, const std::string& symbol,
               const std::vector<LinkedModule>& variants) {
  LlvmBuilder b(module.getContext());
  std::vector<llvm::Constant*> words{b.getInt64(linked_format_version),
                                     b.getInt64(variants.size())};
  for (const LinkedModule& variant : variants) {
    llvm::Constant* entry = llvm::Constant::getNullValue(b.getPtrTy());
    if (!variant.entry.empty())
      entry = llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), false),
                                     llvm::Function::ExternalLinkage, variant.entry, module);
    words.insert(words.end(),
                 {b.CreateGlobalString(variant.bytes, "", 0, &module),
                  b.getInt64(variant.bytes.size()), entry, b.getInt64(variant.is_dense ? 1 : 0)});
  }
  llvm::Constant* contents = llvm::ConstantStruct::getAnon(words);
  llvm::GlobalVariable* table = module.getOrInsertGlobal(symbol, contents->getType());
  table->setInitializer(contents);
  table->setConstant(true);
}

std::string object_of_tables(const LinkedKernels& kernels, std::string_view level) {
  llvm::TargetMachine& machine = processor_of(level).machine();
  const std::shared_lock lock(llvm_options_lock());
  llvm::LLVMContext context;
  llvm::Module module("tables", context);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  for (const auto& [symbol, variants] : kernels) add_table(module, symbol, variants);

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile);
  passes.run(module);
  return std::string(object);
}

} // namespace

std::string link_kernels(const LinkedKernels& kernels, std::vector<std::string> objects,
                         std::string_view level) {
  objects.push_back(object_of_tables(kernels, level));
  return link_objects(objects, Linked::Relocatable);
}

} // namespace ws::codegen
