#include "abi/cpu_levels.h"
#include "codegen/avx2_masks.h"
#include "codegen/backend.h"
#include "ir/errors.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/TargetParser/Host.h>

namespace ws::codegen {
namespace {

/// Past this, about 400 array accesses, LLVM's time would grow with the square of the size.
constexpr size_t max_optimized_ops = 20'000;

struct Processor {
  std::string name;
  bool has_avx512;
  bool has_avx2;
  bool has_fma;
  std::string features = {}; ///< With + or - before each.
  std::vector<std::string> present_features = {};

  unsigned vector_bits() const { return has_avx512 ? 512 : has_avx2 && has_fma ? 256 : 128; }
  const char* sleef_variant() const {
    return std::array{"sse2", "avx2", "avx512f"}.at(vector_bits() / 256);
  }
};

const Processor& host() {
  static const Processor found = [] {
    const llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
    Processor own{llvm::sys::getHostCPUName().str(), present.lookup("avx512f"),
                  present.lookup("avx2"), present.lookup("fma")};
    for (const auto& feature : present) {
      own.features += concat(own.features.empty() ? "" : ",", feature.second ? "+" : "-",
                             feature.first().str());
      if (feature.second) own.present_features.push_back(feature.first().str());
    }
    llvm::sort(own.present_features);
    return own;
  }();
  return found;
}

Processor of_level(std::string_view level) {
  const bool is_baseline = level == cpu_levels.back();
  return {std::string(level), level == cpu_levels.front(), !is_baseline, !is_baseline};
}

/// What code for this process is compiled for: the host, unless WARPSMITH_CPU_LEVEL says less.
const Processor& own_processor() {
  static const Processor found = [] {
    const std::string_view level = usable_cpu_levels().front();
    if (level == present_cpu_levels().front()) return host();
    Processor capped = of_level(level);
    capped.present_features = {"sse2"};
    if (capped.has_avx2)
      capped.present_features = {"avx2", "bmi", "bmi2", "cx16", "f16c", "fma", "lzcnt", "movbe"};
    return capped;
  }();
  return found;
}

Processor processor_of(const std::string& level) {
  return level.empty() ? own_processor() : of_level(level);
}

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

class CpuTarget final : public Target {
public:
  CpuTarget(const ir::Function& entry, const CpuOptions& options)
      : options_(options), processor_(processor_of(options.level)),
        is_huge_(entry.op_count() > max_optimized_ops),
        machine_(machine_for(llvm::sys::getProcessTriple(), processor_.name, processor_.features)) {
  }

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

  void avoid_llvm_faults(llvm::Module& module) const override {
    if (processor_.vector_bits() == 256) speed_up_avx2_masks(module);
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
    if (colon == std::string_view::npos) return call_for_each_lane(b, name, arguments);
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

bool CpuOptions::has_fma() const { return processor_of(level).has_fma; }

VectorUnit CpuOptions::vector_unit() const {
  constexpr int never = 16;
  const Processor processor = processor_of(level);
  const bool is_intel_avx2 = processor.has_avx2 && !processor.name.starts_with("znver") &&
                             !processor.name.starts_with("x86-64");
  return {static_cast<int>(processor.vector_bits() / 8),
          processor.has_avx512 ? 1
          : is_intel_avx2      ? 4
                               : never,
          processor.has_avx2};
}

std::string cpu_features() { return llvm::join(own_processor().present_features, ","); }

void require_cpu_features(std::string_view features) {
  for (const llvm::StringRef feature : llvm::split(features, ','))
    if (!llvm::binary_search(host().present_features, feature))
      throw ToolchainError(concat("this kernel was compiled for a CPU with ", feature.str(),
                                  ", which this one lacks. Compile it again here"));
}

std::string compile_for_cpu(const ir::Function& entry, const CpuOptions& options, Output output,
                            bool optimize) {
  CpuTarget target(entry, options);
  return generate(entry, target, output, optimize);
}

} // namespace ws::codegen
