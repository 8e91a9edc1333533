#include "codegen/backend.h"
#include "ir/errors.h"
#include "types/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

namespace ws::codegen {
namespace {

using ir::Opcode;
using llvm::Value;

constexpr const char* triple = "nvptx64-nvidia-cuda";
constexpr unsigned shared_address_space = 3;
constexpr auto architectures =
    std::to_array<std::string_view>({"sm_70", "sm_72", "sm_75", "sm_80", "sm_86", "sm_87", "sm_89",
                                     "sm_90", "sm_100", "sm_103", "sm_110", "sm_120", "sm_121"});

Value* call_intrinsic(LlvmBuilder& b, const std::string& name,
                      llvm::ArrayRef<Value*> arguments = {}) {
  return b.CreateIntrinsic(llvm::Intrinsic::lookupIntrinsicID("llvm.nvvm." + name), {}, arguments);
}

Value* read_position(LlvmBuilder& b, const char* name, const ir::Op& op) {
  return call_intrinsic(b, concat("read.ptx.sreg.", name, ".", "xyz"[op.imm()]));
}

Value* shuffle(LlvmBuilder& b, ir::ShuffleMode mode, Value* mask, Value* value, Value* lane) {
  const std::string name = concat(
      "shfl.sync.", std::array{"idx", "up", "down", "bfly"}.at(static_cast<size_t>(mode)), ".i32");
  // The last lane that may be read from: the lowest when shuffling up, otherwise the highest.
  Value* clamp = b.getInt32(mode == ir::ShuffleMode::Up ? 0 : warp_size - 1);
  const unsigned word_count = value->getType()->getScalarSizeInBits() / 32;
  Value* words = b.CreateBitCast(value, llvm::FixedVectorType::get(b.getInt32Ty(), word_count));
  for (uint64_t at = 0; at < word_count; ++at)
    words = b.CreateInsertElement(
        words, call_intrinsic(b, name, {mask, b.CreateExtractElement(words, at), lane, clamp}), at);
  return b.CreateBitCast(words, value->getType());
}

class NvptxTarget final : public Target {
public:
  explicit NvptxTarget(const NvptxOptions& options)
      : options_(options), machine_(make_machine(triple, options.architecture, "")) {}

  llvm::TargetMachine& machine() const override { return *machine_; }
  std::string pipeline() const override { return "default<O2>"; }

  void declare_entry(llvm::Function& function) const override {
    function.setName(ptx_entry_name(function.getName().str()));
    function.setCallingConv(llvm::CallingConv::PTX_Kernel);
    function.setConvergent();
    if (const std::optional<Dim3>& block = options_.block)
      function.addFnAttr("nvvm.reqntid", concat((*block)[0], ",", (*block)[1], ",", (*block)[2]));
  }

  Value* call_math(LlvmBuilder& b, const ir::MathFunctionInfo& function,
                   llvm::ArrayRef<Value*> arguments) const override {
    return call_pure(
        b, concat("__nv_", function.name, arguments[0]->getType()->isFloatTy() ? "f" : ""),
        arguments);
  }

  llvm::StringRef atomic_scope() const override { return "device"; }

  Value* emit_thread_op(LlvmBuilder& b, const ir::Op& op,
                        llvm::ArrayRef<Value*> operands) override {
    switch (op.opcode) {
    case Opcode::ThreadIdx: return read_position(b, "tid", op);
    case Opcode::BlockIdx: return read_position(b, "ctaid", op);
    case Opcode::BlockDim: return read_position(b, "ntid", op);
    case Opcode::GridDim: return read_position(b, "nctaid", op);
    case Opcode::Address: return shared_address(b, *op.attributes.allocation);
    // Not the .aligned form, which is undefined unless a whole warp arrives together.
    case Opcode::Barrier: return call_intrinsic(b, "barrier.cta.sync.all", {b.getInt32(0)});
    case Opcode::Shuffle:
      return shuffle(b, op.imm<ir::ShuffleMode>(), operands[0], operands[1], operands[2]);
    default: throw InternalError(concat(info(op.opcode).name, " reached the PTX code generator"));
    }
  }

  void link_libraries(llvm::Module& module) const override {
    const auto is_from_libdevice = [](const llvm::Function& function) {
      return function.getName().starts_with("__nv_");
    };
    if (llvm::none_of(module, is_from_libdevice)) return;
    if (options_.libdevice_path.empty())
      throw ToolchainError(
          "this kernel needs NVIDIA's libdevice, which was not found. Run `pip install "
          "nvidia-nvvm`, or set CUDA_HOME to a CUDA toolkit.");
    llvm::SMDiagnostic problem;
    std::unique_ptr<llvm::Module> library =
        llvm::getLazyIRFileModule(options_.libdevice_path, problem, module.getContext());
    if (library) {
      library->setTargetTriple(module.getTargetTriple());
      library->setDataLayout(module.getDataLayout());
    }
    const bool failed = !library || llvm::Linker::linkModules(module, std::move(library),
                                                              llvm::Linker::LinkOnlyNeeded);
    const auto is_missing = [&](const llvm::Function& function) {
      return is_from_libdevice(function) && function.isDeclaration();
    };
    if (failed || llvm::any_of(module, is_missing))
      throw ToolchainError(concat(options_.libdevice_path,
                                  " is not a usable libdevice. Run `pip install "
                                  "--force-reinstall nvidia-nvvm`. ",
                                  problem.getMessage().str()));
    for (llvm::Function& function : module)
      if (!function.isDeclaration() && function.getCallingConv() != llvm::CallingConv::PTX_Kernel)
        function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }

private:
  Value* shared_address(LlvmBuilder& b, const ir::Allocation& allocation) {
    llvm::GlobalVariable*& variable = shared_[&allocation];
    if (!variable) {
      auto* type = llvm::ArrayType::get(b.getInt8Ty(), allocation.bytes());
      variable = new llvm::GlobalVariable(
          *b.GetInsertBlock()->getModule(), type, false, llvm::GlobalValue::InternalLinkage,
          llvm::UndefValue::get(type), concat("shared_", shared_.size()), nullptr,
          llvm::GlobalValue::NotThreadLocal, shared_address_space);
      variable->setAlignment(llvm::Align(allocation.element_bytes));
    }
    return b.CreateAddrSpaceCast(variable, b.getPtrTy());
  }

  const NvptxOptions& options_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  std::map<const ir::Allocation*, llvm::GlobalVariable*> shared_;
};

} // namespace

std::string ptx_entry_name(const std::string& kernel_name) {
  std::string name = "ws_";
  for (const char byte : kernel_name)
    name += llvm::isAlnum(byte) || byte == '_' ? std::string(1, byte)
                                               : "$" + llvm::toHex(llvm::StringRef(&byte, 1));
  return name;
}

std::string compile_to_ptx(const ir::Function& kernel, const NvptxOptions& options) {
  if (!llvm::is_contained(architectures, options.architecture))
    throw std::invalid_argument(concat("unknown target '", options.architecture,
                                       "'; the known ones are cpu, ",
                                       comma_separated(architectures, std::identity{})));
  NvptxTarget target(options);
  return generate(kernel, target, Output::Assembly);
}

} // namespace ws::codegen
