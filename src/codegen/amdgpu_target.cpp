// A warp is 32 lanes here too. A 64-lane wavefront holds two, and warp ops stay within their half.

#include "codegen/bundled_files.h"
#include "codegen/gpu_target.h"
#include "codegen/lld.h"
#include "codegen/llvm_faults.h"
#include "ir/errors.h"
#include "support/text.h"
#include "types/architectures.h"

#include <llvm/TargetParser/TargetParser.h>

namespace ws::codegen {
namespace {

using ir::Opcode;
using llvm::Value;

// Not LLVM's default of 6, which the first releases of ROCm 6 cannot load.
constexpr unsigned code_object_version = 500;
// Offsets in the hidden kernel arguments of code objects from version 5 on.
constexpr int64_t block_count_offset = 0;
constexpr int64_t group_size_offset = 12;
// In the dispatch packet.
constexpr int64_t group_segment_size_offset = 28;

Value* amdgcn(LlvmBuilder& b, const std::string& name, llvm::ArrayRef<Value*> arguments = {}) {
  return b.CreateIntrinsic(llvm::Intrinsic::lookupIntrinsicID("llvm.amdgcn." + name), {},
                           arguments);
}

Value* read_launch_field(LlvmBuilder& b, const char* table, int64_t offset, unsigned bytes) {
  Value* address = b.CreateInBoundsPtrAdd(amdgcn(b, table), b.getInt64(offset));
  return b.CreateZExt(b.CreateAlignedLoad(b.getIntNTy(8 * bytes), address, llvm::Align(bytes)),
                      b.getInt32Ty());
}

/// 0 or 32: where the thread's warp starts in its wavefront.
Value* warp_start(LlvmBuilder& b) {
  Value* low = amdgcn(b, "mbcnt.lo", {b.getInt32(~0U), b.getInt32(0)});
  return b.CreateAnd(amdgcn(b, "mbcnt.hi", {b.getInt32(~0U), low}), warp_size);
}

/// The hardware's barriers order no memory by themselves.
Value* fenced_barrier(LlvmBuilder& b, const char* name, llvm::StringRef scope) {
  const llvm::SyncScope::ID id = b.getContext().getOrInsertSyncScopeID(scope);
  keep_loads_above(b);
  b.CreateFence(llvm::AtomicOrdering::Release, id);
  amdgcn(b, name);
  return b.CreateFence(llvm::AtomicOrdering::Acquire, id);
}

class AmdgpuTarget final : public GpuTarget {
public:
  explicit AmdgpuTarget(const GpuOptions& options)
      : GpuTarget(options, "amdgcn-amd-amdhsa", safe_amdgpu_features(options.architecture)) {}

  void declare_entry(llvm::Function& function) const override {
    declare_kernel(function, llvm::CallingConv::AMDGPU_KERNEL);
    function.addFnAttr("uniform-work-group-size", "true");
    function.addFnAttr("amdgpu-flat-work-group-size",
                       concat("1,", options.block ? volume(*options.block) : max_block_threads));
    function.getParent()->addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                                        code_object_version);
  }

  std::string_view supplier_of(const ir::MathFunctionInfo& function) const override {
    return function.amd;
  }

  Value* call_math(LlvmBuilder& b, std::string_view name,
                   llvm::ArrayRef<Value*> arguments) const override {
    return call_pure(b,
                     concat("__ocml_", name, "_f", arguments[0]->getType()->getScalarSizeInBits()),
                     arguments);
  }

  llvm::StringRef atomic_scope() const override { return "agent"; }

  Value* emit_thread_op(LlvmBuilder& b, const ir::Op& op,
                        llvm::ArrayRef<Value*> operands) override {
    switch (op.opcode) {
    case Opcode::ThreadIdx: return amdgcn(b, concat("workitem.id.", "xyz"[op.imm()]));
    case Opcode::BlockIdx: return amdgcn(b, concat("workgroup.id.", "xyz"[op.imm()]));
    case Opcode::BlockDim:
      return read_launch_field(b, "implicitarg.ptr", group_size_offset + 2 * op.imm(), 2);
    case Opcode::GridDim:
      return read_launch_field(b, "implicitarg.ptr", block_count_offset + 4 * op.imm(), 4);
    case Opcode::Address: return shared_address(b, *op.attributes.allocation);
    case Opcode::Barrier: return fenced_barrier(b, "s.barrier", "workgroup");
    case Opcode::DynamicSharedBytes:
      return b.CreateSub(read_launch_field(b, "dispatch.ptr", group_segment_size_offset, 4),
                         amdgcn(b, "groupstaticsize"));
    case Opcode::Fence:
      // Past a fence alone, LLVM may still read through the scalar cache, which nothing clears.
      forget_memory(b);
      return b.CreateFence(
          llvm::AtomicOrdering::SequentiallyConsistent,
          b.getContext().getOrInsertSyncScopeID(std::array{"workgroup", "agent", ""}.at(op.imm())));
    // The shortest sleep: the instruction takes only a constant.
    case Opcode::Sleep: return forget_memory(b), amdgcn(b, "s.sleep", {b.getInt32(1)});
    case Opcode::ActiveMask: return ballot(b, b.getTrue());
    case Opcode::AnyInWavefront: return b.CreateIsNotNull(wavefront_ballot(b, operands[0]));
    case Opcode::Reconverge: return amdgcn(b, "wave.barrier");
    case Opcode::SyncWarp: return fenced_barrier(b, "wave.barrier", "wavefront");
    case Opcode::Ballot: return b.CreateAnd(ballot(b, operands[1]), operands[0]);
    case Opcode::Shuffle: {
      // Every shuffle names its source lane by now.
      Value* byte = b.CreateShl(b.CreateOr(first_lane(b), operands[2]), 2);
      return word_by_word(b, operands[1],
                          [&](Value* word) { return amdgcn(b, "ds.bpermute", {byte, word}); });
    }
    default: throw InternalError(concat(info(op.opcode).name, " reached the AMD code generator"));
    }
  }

  void link_libraries(llvm::Module& module) const override {
    link(module, {"OCML", "__ocml_", bundled_file(WARPSMITH_OCML_FILE), "Reinstall Warpsmith."});
    const llvm::AMDGPU::IsaVersion isa = llvm::AMDGPU::getIsaVersion(options.architecture);
    const std::map<std::string, unsigned> settings{
        {"__oclc_ISA_version", 1000 * isa.Major + 100 * isa.Minor + isa.Stepping},
        {"__oclc_correctly_rounded_sqrt32", 1},
        {"__oclc_daz_opt", 0},
        {"__oclc_finite_only_opt", 0},
        {"__oclc_unsafe_math_opt", 0}};
    for (const auto& [name, value] : settings) {
      llvm::GlobalVariable* setting = module.getNamedGlobal(name);
      if (!setting) continue;
      setting->setInitializer(llvm::ConstantInt::get(setting->getValueType(), value));
      setting->setLinkage(llvm::GlobalValue::InternalLinkage);
      setting->setConstant(true);
    }
  }

  void avoid_llvm_faults(llvm::Module& module) const override {
    avoid_amdgpu_faults(module, machine());
  }

private:
  bool has_wide_wavefronts() const { return wavefront_lanes(options.architecture) > warp_size; }

  Value* wavefront_ballot(LlvmBuilder& b, Value* predicate) const {
    return b.CreateIntrinsic(llvm::Intrinsic::lookupIntrinsicID("llvm.amdgcn.ballot"),
                             {b.getIntNTy(wavefront_lanes(options.architecture))}, {predicate});
  }

  Value* ballot(LlvmBuilder& b, Value* predicate) const {
    Value* lanes = wavefront_ballot(b, predicate);
    return b.CreateTrunc(b.CreateLShr(lanes, b.CreateZExt(first_lane(b), lanes->getType())),
                         b.getInt32Ty());
  }

  Value* first_lane(LlvmBuilder& b) const {
    return has_wide_wavefronts() ? warp_start(b) : b.getInt32(0);
  }
};

} // namespace

std::string compile_for_amd(const ir::Function& kernel, const GpuOptions& options, Output output) {
  AmdgpuTarget target(options);
  const std::string code = generate(kernel, target, output, options.optimize);
  return output == Output::Object ? link_objects({code}, Linked::Shared) : code;
}

} // namespace ws::codegen
