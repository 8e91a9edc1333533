#include "codegen/gpu_target.h"
#include "codegen/llvm_faults.h"
#include "codegen/nvptx_instructions.h"
#include "ir/errors.h"
#include "support/text.h"
#include "types/architectures.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace ws::codegen {
namespace {

using ir::Opcode;
using llvm::Value;

/// Stops LLVM from copying a barrier that counts, all of whose threads must be at one instruction.
Value* keep_single(Value* barrier) {
  llvm::cast<llvm::CallInst>(barrier)->setCannotDuplicate();
  return barrier;
}

Value* read_position(LlvmBuilder& b, const char* name, const ir::Op& op) {
  return nvvm(b, concat("read.ptx.sreg.", name, ".", "xyz"[op.imm()]));
}

/// LLVM picks the oldest PTX that has the chip, unless it is told of a newer one.
const char* ptx_version_for(const ir::Function& kernel, const std::string& architecture) {
  if (parameter_bytes(kernel) > 4096 && sm_number(architecture) < 100) return "+ptx81";
  // For `tanh.approx`.
  return sm_number(architecture) < 80 ? "+ptx70" : "";
}

/// libdevice asks by name for nvcc's settings. LLVM answers 0 for this one, which means inexact.
void ask_for_exact_square_roots(llvm::Module& module) {
  llvm::Function* reflect = module.getFunction("__nvvm_reflect");
  if (!reflect) return;
  for (llvm::User* user : llvm::make_early_inc_range(reflect->users())) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    llvm::StringRef setting;
    if (!getConstantStringInfo(call->getArgOperand(0), setting) || setting != "__CUDA_PREC_SQRT")
      continue;
    call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), 1));
    call->eraseFromParent();
  }
}

/// Some releases of libdevice promise that `mul24` never overflows, though it is defined to wrap.
void let_integer_functions_wrap(llvm::Module& module) {
  for (llvm::Function& function : module)
    if (function.getName().starts_with("__nv_") && function.getReturnType()->isIntegerTy())
      for (llvm::Instruction& instruction : llvm::instructions(function))
        instruction.dropPoisonGeneratingFlags();
}

class NvptxTarget final : public GpuTarget {
public:
  NvptxTarget(const ir::Function& kernel, const GpuOptions& options)
      : GpuTarget(options, "nvptx64-nvidia-cuda", ptx_version_for(kernel, options.architecture)) {}

  void declare_entry(llvm::Function& function) const override {
    if (options.function_name.empty()) declare_kernel(function, llvm::CallingConv::PTX_Kernel);
    else function.setName(options.function_name);
    function.setConvergent();
    // ptxas would take the registers even if the block then could not be launched.
    const int usable = options.block ? max_registers_for(volume(*options.block)) : INT_MAX;
    if (options.max_registers > 0)
      function.addFnAttr("nvvm.maxnreg", concat(std::min(options.max_registers, usable)));
    if (options.function_name.empty()) declare_bounds(function);
    if (!options.flush_subnormals) return;
    function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    function.getParent()->addModuleFlag(llvm::Module::Override, "nvvm-reflect-ftz", 1);
  }

  /// Most of -O3 is for loops and calls.
  std::string pipeline(const llvm::Module& module, bool optimize) const override {
    llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
    llvm::FindFunctionBackedges(*module.begin(), back_edges);
    const auto is_defined = [](const llvm::Function& function) {
      return !function.isDeclaration();
    };
    if (!optimize || !back_edges.empty() || llvm::count_if(module, is_defined) > 1)
      return GpuTarget::pipeline(module, optimize);
    return "function(nvvm-intr-range,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
           "correlated-propagation,reassociate,gvn,dse,instcombine<no-verify-fixpoint>,"
           "infer-alignment,simplifycfg)";
  }

  std::string_view supplier_of(const ir::MathFunctionInfo& function) const override {
    const bool is_volta = options.architecture == "sm_70" || options.architecture == "sm_72";
    return is_volta && function.function == ir::MathFunction::FastTanh ? "tanh" : function.nvidia;
  }

  Value* call_math(LlvmBuilder& b, std::string_view name,
                   llvm::ArrayRef<Value*> arguments) const override {
    return call_pure(b, concat("__nv_", name, arguments[0]->getType()->isFloatTy() ? "f" : ""),
                     arguments);
  }

  llvm::StringRef atomic_scope() const override { return "device"; }

  Value* emit_own_way(LlvmBuilder& b, const ir::Op& op,
                      llvm::ArrayRef<Value*> operands) const override {
    return emit_ptx_instruction(b, op, operands, chip_);
  }

  Value* emit_thread_op(LlvmBuilder& b, const ir::Op& op,
                        llvm::ArrayRef<Value*> operands) override {
    switch (op.opcode) {
    case Opcode::ThreadIdx: return read_position(b, "tid", op);
    case Opcode::BlockIdx: return read_position(b, "ctaid", op);
    case Opcode::BlockDim: return read_position(b, "ntid", op);
    case Opcode::GridDim: return read_position(b, "nctaid", op);
    case Opcode::Address: return shared_address(b, *op.attributes.allocation);
    // Not the .aligned form, which is undefined unless a whole warp arrives together.
    case Opcode::Barrier: return nvvm(b, "barrier.cta.sync.all", {b.getInt32(0)});
    case Opcode::BarrierCount:
      return keep_single(nvvm(b, "barrier.cta.red.popc.all", {b.getInt32(0), operands[0]}));
    case Opcode::DynamicSharedBytes: return nvvm(b, "read.ptx.sreg.dynamic_smem_size");
    case Opcode::Fence:
      return nvvm(b, std::array{"membar.cta", "membar.gl", "membar.sys"}.at(op.imm()));
    case Opcode::Sleep:
      forget_memory(b);
      return op.imm<ir::SleepKind>() == ir::SleepKind::Timed ? nvvm(b, "nanosleep", operands)
                                                             : nullptr;
    case Opcode::ActiveMask: return nvvm(b, "activemask");
    case Opcode::SyncWarp: return nvvm(b, "bar.warp.sync", operands);
    case Opcode::Ballot: return nvvm(b, "vote.ballot.sync", operands);
    case Opcode::Match:
      return nvvm(b, concat("match.any.sync.i", operands[1]->getType()->getScalarSizeInBits()),
                  operands);
    case Opcode::Shuffle: return shuffle(b, op.imm<ir::ShuffleMode>(), operands);
    default: throw InternalError(concat(info(op.opcode).name, " reached the PTX code generator"));
    }
  }

  void link_libraries(llvm::Module& module) const override {
    link(module, {"libdevice", "__nv_", options.libdevice_path,
                  "Run `pip install nvidia-nvvm`, or set CUDA_HOME to a CUDA toolkit."});
    let_integer_functions_wrap(module);
    if (!options.flush_subnormals) ask_for_exact_square_roots(module);
  }

  void adjust_optimized(llvm::Module& module) const override {
    avoid_nvptx_faults(module, machine());
  }

private:
  void declare_bounds(llvm::Function& kernel) const {
    const LaunchBounds& bounds = options.bounds;
    // Told that a block is one warp, ptxas takes up to twice the registers that nvcc's users get.
    if (const std::optional<Dim3>& block = options.block; block && volume(*block) > warp_size)
      kernel.addFnAttr("nvvm.reqntid", concat((*block)[0], ",", (*block)[1], ",", (*block)[2]));
    else if (bounds.max_threads > 0) kernel.addFnAttr("nvvm.maxntid", concat(bounds.max_threads));
    if (bounds.min_blocks > 0) kernel.addFnAttr("nvvm.minctasm", concat(bounds.min_blocks));
    if (bounds.max_cluster_blocks > 0 && sm_number(options.architecture) >= 90)
      kernel.addFnAttr("nvvm.maxclusterrank", concat(bounds.max_cluster_blocks));
  }

  static Value* shuffle(LlvmBuilder& b, ir::ShuffleMode mode, llvm::ArrayRef<Value*> operands) {
    const std::string name =
        concat("shfl.sync.", std::array{"idx", "up", "down", "bfly"}.at(static_cast<size_t>(mode)),
               ".i32");
    // The last lane that may be read from: the lowest when shuffling up, otherwise the highest.
    Value* clamp = b.getInt32(mode == ir::ShuffleMode::Up ? 0 : warp_size - 1);
    return word_by_word(b, operands[1], [&](Value* word) {
      return nvvm(b, name, {operands[0], word, operands[2], clamp});
    });
  }

  int chip_ = sm_number(options.architecture);
};

} // namespace

std::string compile_for_nvidia(const ir::Function& kernel, const GpuOptions& options,
                               Output output) {
  NvptxTarget target(kernel, options);
  return generate(kernel, target, output == Output::Object ? Output::Assembly : output,
                  options.optimize);
}

} // namespace ws::codegen
