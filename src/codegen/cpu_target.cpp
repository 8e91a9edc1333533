#include "codegen/avx2_masks.h"
#include "codegen/processors.h"
#include "ir/errors.h"
#include "support/text.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/InstIterator.h>

namespace ws::codegen {
namespace {

/// Past this, about 400 array accesses, LLVM's time would grow with the square of the size.
constexpr size_t max_optimized_ops = 20'000;

unsigned lanes_of(const llvm::Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector ? vector->getNumElements() : 1;
}

/// Scalars go through the vector function too, so that every gang width gives the same bits.
llvm::Value* call_sleef(LlvmBuilder& b, const Processor& processor, std::string_view function,
                        std::string_view accuracy, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Type* element = arguments[0]->getType()->getScalarType();
  const unsigned width = processor.vector_bits() / element->getScalarSizeInBits();
  const unsigned lanes = lanes_of(arguments[0]);
  const std::string name = concat("Sleef_", function, element->isFloatTy() ? "f" : "d", width, "_",
                                  accuracy, processor.sleef_variant());

  llvm::SmallVector<llvm::Value*> parts;
  for (unsigned first = 0; first < lanes; first += width) {
    llvm::SmallVector<int> pattern;
    for (unsigned lane = first; lane < first + width; ++lane)
      pattern.push_back(static_cast<int>(lane % lanes));
    llvm::SmallVector<llvm::Value*> slices;
    for (llvm::Value* argument : arguments)
      slices.push_back(lanes == 1 ? b.CreateVectorSplat(width, argument)
                                  : b.CreateShuffleVector(argument, pattern));
    parts.push_back(call_pure(b, name, slices));
  }
  if (lanes == 1) return b.CreateExtractElement(parts[0], uint64_t{0});
  if (lanes <= width)
    return b.CreateShuffleVector(parts[0], llvm::createSequentialMask(0, lanes, 0));
  return llvm::concatenateVectors(b, parts);
}

llvm::Value* call_for_each_lane(LlvmBuilder& b, std::string_view function,
                                llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Value* result = arguments[0];
  const std::string name =
      concat(function, result->getType()->getScalarType()->isFloatTy() ? "f" : "");
  if (lanes_of(result) == 1) return call_pure(b, name, arguments);
  for (uint64_t lane = 0; lane < lanes_of(result); ++lane) {
    llvm::SmallVector<llvm::Value*> scalars;
    for (llvm::Value* argument : arguments)
      scalars.push_back(b.CreateExtractElement(argument, lane));
    result = b.CreateInsertElement(result, call_pure(b, name, scalars), lane);
  }
  return result;
}

/// Programs take a lock, or learn that they are the last block, by an atomic with no fence after
/// it. The checker accepts that, and x86 orders it. Arm would let the next loads run ahead.
void acquire_at_used_atomics(llvm::Module& module) {
  constexpr llvm::AtomicOrdering acquire = llvm::AtomicOrdering::Acquire;
  for (llvm::Function& function : module)
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (instruction.use_empty()) continue;
      if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
        update->setOrdering(acquire);
      if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
        swap->setSuccessOrdering(acquire);
        swap->setFailureOrdering(acquire);
      }
    }
}

class CpuTarget final : public Target {
public:
  CpuTarget(const ir::Function& entry, const CpuOptions& options)
      : options_(options), processor_(processor_of(options.level)),
        is_huge_(entry.op_count() > max_optimized_ops), machine_(processor_.machine()) {}

  llvm::TargetMachine& machine() const override { return machine_; }
  bool wants_line_info() const override { return options_.line_info; }

  /// The code is vectorised already, so most of -O2 would only cost time.
  std::string pipeline(const llvm::Module& /*module*/, bool optimize) const override {
    if (!optimize || is_huge_) return "function(sroa,simplifycfg)";
    return "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,"
           "correlated-propagation,simplifycfg,loop-mssa(loop-rotate,licm),"
           "loop(indvars,loop-deletion),loop-unroll<O3;no-partial;no-peeling;no-runtime>,"
           "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,adce)";
  }

  void adjust_optimized(llvm::Module& module) const override {
    if (processor_.vectors == Processor::Vectors::Avx2) speed_up_avx2_masks(module);
    if (processor_.is_arm()) acquire_at_used_atomics(module);
  }

  /// Sinking moves arithmetic down past every bounds check, which keeps all its operands alive.
  void adjust_code_generator(llvm::TargetPassConfig& config) const override {
    config.disablePass(&llvm::MachineSinkingLegacyID);
    // These take time, and gain nothing on a processor that reorders instructions itself.
    for (const char* pass :
         {&llvm::PostRASchedulerID, &llvm::PostRAMachineSinkingID, &llvm::ShrinkWrapID,
          &llvm::MachineCombinerID, &llvm::MachineLateInstrsCleanupID})
      config.disablePass(pass);
    if (!is_huge_) return;
    for (const char* pass :
         {&llvm::MachineSchedulerID, &llvm::EarlyMachineLICMID, &llvm::MachineCSELegacyID})
      config.disablePass(pass);
  }

  void declare_entry(llvm::Function& function) const override {
    function.setName(options_.entry);
    if (!options_.level.empty()) function.setVisibility(llvm::GlobalValue::HiddenVisibility);
    function.addFnAttr("probe-stack", "inline-asm");
    // Otherwise LLVM would pass SLEEF's 512-bit arguments as two halves.
    function.addFnAttr("min-legal-vector-width", std::to_string(processor_.vector_bits()));
    for (llvm::Argument& argument : function.args())
      if (argument.getType()->isPointerTy()) argument.addAttr(llvm::Attribute::NoAlias);
  }

  std::string_view supplier_of(const ir::MathFunctionInfo& function) const override {
    return function.cpu;
  }

  llvm::Value* call_math(LlvmBuilder& b, std::string_view name,
                         llvm::ArrayRef<llvm::Value*> arguments) const override {
    const size_t colon = name.find(':');
    if (colon == std::string_view::npos || !options_.uses_sleef)
      return call_for_each_lane(b, name.substr(0, colon), arguments);
    return call_sleef(b, processor_, name.substr(0, colon), name.substr(colon + 1), arguments);
  }

  llvm::StringRef atomic_scope() const override { return ""; }

  unsigned global_address_space() const override { return 0; }

  /// Passes have removed all but fences and sleeps.
  llvm::Value* emit_thread_op(LlvmBuilder& b, const ir::Op& op,
                              llvm::ArrayRef<llvm::Value*> /*operands*/) override {
    const bool is_fence = op.opcode == ir::Opcode::Fence;
    // A block runs on one thread, and a sleep only has to make a polling loop read again.
    const bool orders_cores = is_fence && op.imm<ir::FenceScope>() != ir::FenceScope::Block;
    if (is_fence || op.opcode == ir::Opcode::Sleep)
      return b.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent,
                           orders_cores ? llvm::SyncScope::System : llvm::SyncScope::SingleThread);
    throw InternalError(concat(info(op.opcode).name, " reached the CPU's code generator"));
  }

private:
  const CpuOptions& options_;
  Processor processor_;
  bool is_huge_;
  llvm::TargetMachine& machine_;
};

} // namespace

std::string compile_for_cpu(const ir::Function& entry, const CpuOptions& options, Output output,
                            bool optimize) {
  CpuTarget target(entry, options);
  return generate(entry, target, output, optimize);
}

} // namespace ws::codegen
