#include "codegen/gpu_target.h"

#include "support/text.h"
#include "types/architectures.h"
#include "types/launch_facts.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

namespace ws::codegen {
namespace {

constexpr unsigned shared_address_space = 3;

} // namespace

void GpuTarget::declare_kernel(llvm::Function& function, llvm::CallingConv::ID convention) const {
  function.setName(gpu_entry_name(function.getName().str()));
  function.setCallingConv(convention);
  function.setConvergent();
  for (const size_t at : options.aligned_parameters)
    function.addParamAttr(at, llvm::Attribute::getWithAlignment(
                                  function.getContext(), llvm::Align(LaunchFacts::wide_bytes)));
  for (llvm::Argument& parameter : function.args())
    if (options.has_exclusive_parameters && parameter.getType()->isPointerTy())
      parameter.addAttr(llvm::Attribute::NoAlias);
}

void GpuTarget::describe_access(llvm::Instruction& instruction, const ir::Op& op) const {
  // NVIDIA then reads through its read-only cache, and AMD through its scalar one if it can.
  if (op.opcode == ir::Opcode::Load && op.imm<ir::LoadKind>() == ir::LoadKind::Unchanging)
    instruction.setMetadata(llvm::LLVMContext::MD_invariant_load,
                            llvm::MDNode::get(instruction.getContext(), {}));
}

void GpuTarget::link(llvm::Module& module, const MathLibrary& library) {
  const auto is_wanted = [&](const llvm::Function& function) {
    return function.isDeclaration() && function.getName().starts_with(library.prefix);
  };
  if (llvm::none_of(module, is_wanted)) return;
  if (library.path.empty())
    throw ToolchainError(
        concat("this kernel needs ", library.name, ", which was not found. ", library.remedy));

  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> code =
      llvm::getLazyIRFileModule(library.path, problem, module.getContext());
  if (code) {
    code->setTargetTriple(module.getTargetTriple());
    code->setDataLayout(module.getDataLayout());
  }
  const llvm::Function& kernel = *module.begin();
  if (!code || llvm::Linker::linkModules(module, std::move(code), llvm::Linker::LinkOnlyNeeded) ||
      llvm::any_of(module, is_wanted))
    throw ToolchainError(concat(library.path, " is not a usable ", library.name, ". ",
                                library.remedy, " ", problem.getMessage().str()));
  for (llvm::Function& function : module)
    if (!function.isDeclaration() && &function != &kernel)
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
}

llvm::Value* GpuTarget::word_by_word(LlvmBuilder& b, llvm::Value* value,
                                     llvm::function_ref<llvm::Value*(llvm::Value*)> move) {
  const unsigned count = value->getType()->getScalarSizeInBits() / 32;
  llvm::Value* words = b.CreateBitCast(value, llvm::FixedVectorType::get(b.getInt32Ty(), count));
  for (uint64_t at = 0; at < count; ++at)
    words = b.CreateInsertElement(words, move(b.CreateExtractElement(words, at)), at);
  return b.CreateBitCast(words, value->getType());
}

llvm::Value* GpuTarget::shared_address(LlvmBuilder& b, const ir::Allocation& allocation) {
  llvm::GlobalVariable*& variable = shared_[&allocation];
  if (!variable) {
    auto* type = llvm::ArrayType::get(b.getInt8Ty(), allocation.bytes());
    // Drivers take an external array of no size to be the dynamic shared memory.
    const bool is_dynamic = allocation.space == ir::Allocation::Space::DynamicShared;
    variable = new llvm::GlobalVariable(
        *b.GetInsertBlock()->getModule(), type, false,
        is_dynamic ? llvm::GlobalValue::ExternalLinkage : llvm::GlobalValue::InternalLinkage,
        is_dynamic ? nullptr : llvm::PoisonValue::get(type), concat("shared_", shared_.size()),
        nullptr, llvm::GlobalValue::NotThreadLocal, shared_address_space);
    variable->setAlignment(
        llvm::Align(std::max(allocation.alignment(), allocation.wanted_alignment)));
  }
  return b.CreateAddrSpaceCast(variable, b.getPtrTy());
}

std::string gpu_entry_name(const std::string& kernel_name) {
  std::string name = "ws_";
  for (const char byte : kernel_name)
    name += llvm::isAlnum(byte) || byte == '_' ? std::string(1, byte)
                                               : "$" + llvm::toHex(llvm::StringRef(&byte, 1));
  return name;
}

Vendor vendor_of(const std::string& architecture) {
  if (!llvm::is_contained(gpu_architectures, architecture))
    throw std::invalid_argument(concat("unknown target '", architecture,
                                       "'; the known ones are cpu, ",
                                       comma_separated(gpu_architectures, std::identity{})));
  return architecture.starts_with("gfx") ? Vendor::Amd : Vendor::Nvidia;
}

std::string architecture_for(const std::string& device_architecture) {
  const std::string_view nearest = nearest_architecture(device_architecture);
  if (nearest.empty()) throw ToolchainError(unsupported_architecture_text(device_architecture));
  return std::string(nearest);
}

std::string compile_for_gpu(const ir::Function& kernel, const GpuOptions& options, Output output) {
  return vendor_of(options.architecture) == Vendor::Amd
             ? compile_for_amd(kernel, options, output)
             : compile_for_nvidia(kernel, options, output);
}

} // namespace ws::codegen
