// A warp is 32 lanes here too. A 64-lane wavefront holds two, and warp ops stay within their half.

#include "codegen/bundled_files.h"
#include "codegen/gpu_target.h"
#include "codegen/lld.h"
#include "codegen/llvm_faults.h"
#include "ir/access.h"
#include "ir/errors.h"
#include "ir/spelling.h"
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
constexpr int64_t simds_in_a_compute_unit = 4;
constexpr int64_t max_waves_in_a_simd = 8;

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

/// A relaxed atomic access goes past the caches that its scope does not share.
void follow_hint(llvm::Instruction& access, std::string_view hint) {
  if (hint == "cs" || hint == "lu") return mark_nontemporal(access);
  if (hint == "ca" || hint == "wb") return;
  const llvm::SyncScope::ID scope =
      access.getContext().getOrInsertSyncScopeID(hint == "cg" ? "agent" : "");
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&access))
    load->setAtomic(llvm::AtomicOrdering::Monotonic, scope);
  else llvm::cast<llvm::StoreInst>(access).setAtomic(llvm::AtomicOrdering::Monotonic, scope);
}

class AmdgpuTarget final : public GpuTarget {
public:
  explicit AmdgpuTarget(const GpuOptions& options)
      : GpuTarget(options, "amdgcn-amd-amdhsa", safe_amdgpu_features(options.architecture)) {}

  void declare_entry(llvm::Function& function) const override {
    declare_kernel(function, llvm::CallingConv::AMDGPU_KERNEL);
    function.addFnAttr("uniform-work-group-size", "true");
    const LaunchBounds& bounds = options.bounds;
    const int64_t threads = options.block            ? volume(*options.block)
                            : bounds.max_threads > 0 ? bounds.max_threads
                                                     : max_block_threads;
    function.addFnAttr("amdgpu-flat-work-group-size", concat("1,", threads));
    if (bounds.min_blocks > 0) {
      const int64_t waves = llvm::divideCeilSigned(threads, wavefront_lanes(options.architecture));
      const int64_t each =
          llvm::divideCeilSigned(waves * bounds.min_blocks, simds_in_a_compute_unit);
      function.addFnAttr("amdgpu-waves-per-eu", concat(std::min(each, max_waves_in_a_simd)));
    }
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

  void describe_access(llvm::Instruction& instruction, const ir::Op& op) const override {
    GpuTarget::describe_access(instruction, op);
    if (ir::has_cache_hint(op)) follow_hint(instruction, ir::imm_names(op.opcode)[op.imm()]);
    if (op.opcode != Opcode::Atomic || !options.is_resident) return;
    // Without these, LLVM has to allow for memory across PCIe, where most atomics do nothing.
    for (const char* promise : {"amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory",
                                "amdgpu.ignore.denormal.mode"})
      instruction.setMetadata(promise, llvm::MDNode::get(instruction.getContext(), {}));
  }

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
    case Opcode::Sleep:
      forget_memory(b);
      return op.imm<ir::SleepKind>() == ir::SleepKind::Timed ? amdgcn(b, "s.sleep", {b.getInt32(1)})
                                                             : nullptr;
    case Opcode::ActiveMask: return ballot(b, b.getTrue());
    case Opcode::AnyInWavefront: return b.CreateIsNotNull(wavefront_ballot(b, operands[0]));
    case Opcode::Reconverge: return amdgcn(b, "wave.barrier");
    case Opcode::SyncWarp: return fenced_barrier(b, "wave.barrier", "wavefront");
    case Opcode::Ballot: return b.CreateAnd(ballot(b, operands[1]), operands[0]);
    case Opcode::Shuffle: {
      if (op.imm<ir::ShuffleMode>() == ir::ShuffleMode::Xor) {
        const auto mask = static_cast<unsigned>(op.operands[2]->integer()) % warp_size;
        return word_by_word(b, operands[1], [&](Value* word) { return swap_lanes(b, word, mask); });
      }
      // Every other shuffle names its source lane by now.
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

  void adjust_optimized(llvm::Module& module) const override {
    avoid_amdgpu_faults(module, machine());
  }

private:
  /// The word of the lane whose number differs by `mask`. DPP costs nothing, but stays within 16
  /// lanes, and before gfx10 has few patterns. A swizzle at least needs no address.
  Value* swap_lanes(LlvmBuilder& b, Value* word, unsigned mask) const {
    constexpr unsigned identity_in_quads = 0b11'10'01'00;
    constexpr unsigned rotate_by_8 = 0x128;
    constexpr unsigned xor_in_rows = 0x160;
    const unsigned control = mask < 4    ? identity_in_quads ^ (mask * 0x55)
                             : mask == 8 ? rotate_by_8
                             : mask < 16 && !has_wide_wavefronts() ? xor_in_rows | mask
                                                                   : 0;
    if (control == 0) return amdgcn(b, "ds.swizzle", {word, b.getInt32(mask << 10 | 0x1f)});
    Value* all = b.getInt32(0xf);
    return b.CreateIntrinsic(word->getType(),
                             llvm::Intrinsic::lookupIntrinsicID("llvm.amdgcn.update.dpp"),
                             {b.getInt32(0), word, b.getInt32(control), all, all, b.getTrue()});
  }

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
