// Control flow, memory and vectors in LLVM IR.

#include "codegen/emitter.h"

#include "codegen/line_info.h"
#include "ir/access.h"
#include "support/text.h"
#include "types/launch_shape.h"

#include <llvm/IR/MDBuilder.h>

namespace ws::codegen {
namespace {

using ir::Opcode;
using llvm::BasicBlock;
using llvm::Value;

/// The type of what an op produces or stores.
ir::Type moved_type(const ir::Op& op) {
  if (!op.results.empty()) return op.result()->type;
  return op.operands.empty() ? ir::Type() : op.operands.back()->type;
}

llvm::AtomicRMWInst::BinOp atomic_operation(ir::AtomicKind kind, DType dtype) {
  using Kind = ir::AtomicKind;
  using llvm::AtomicRMWInst;
  switch (kind) {
  case Kind::Add: return is_float(dtype) ? AtomicRMWInst::FAdd : AtomicRMWInst::Add;
  case Kind::And: return AtomicRMWInst::And;
  case Kind::Or: return AtomicRMWInst::Or;
  case Kind::Xor: return AtomicRMWInst::Xor;
  case Kind::Increment: return AtomicRMWInst::UIncWrap;
  case Kind::Decrement: return AtomicRMWInst::UDecWrap;
  case Kind::Max:
  case Kind::NanMax: return is_signed(dtype) ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
  case Kind::Min:
  case Kind::NanMin: return is_signed(dtype) ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
  default: return AtomicRMWInst::Xchg;
  }
}

class Emitter {
public:
  Emitter(const ir::Function& source, Target& target, llvm::Module& module)
      : source_(source), target_(target), module_(module), context_(module.getContext()),
        b_(context_), values_(source.value_count()), ends_(source.op_count()),
        headers_(source.op_count()) {}

  void run() {
    llvm::SmallVector<llvm::Type*> parameters;
    for (const ir::Value* parameter : source_.parameters())
      parameters.push_back(type_of(parameter));
    const ir::Values& results = source_.root().results;
    auto* type = llvm::FunctionType::get(results.empty() ? b_.getVoidTy() : type_of(results[0]),
                                         parameters, false);
    function_ =
        llvm::Function::Create(type, llvm::Function::ExternalLinkage, source_.name(), module_);
    function_->setDoesNotThrow();
    target_.declare_entry(*function_);
    for (llvm::Argument& argument : function_->args())
      values_[source_.parameters()[argument.getArgNo()]->id] = &argument;
    b_.SetInsertPoint(new_block());
    emit(source_.root().body());
    if (line_info_) line_info_->finish();
  }

private:
  llvm::Type* type_of(const ir::Value* value) const { return llvm_type(context_, value->type); }
  BasicBlock* new_block() { return BasicBlock::Create(context_, "", function_); }

  Value* get(const ir::Value* value) {
    if (!value->is_constant()) return values_[value->id];
    if (value->type.is_pointer) return llvm::Constant::getNullValue(type_of(value));
    if (value->type.is_float())
      return b_.CreateBitCast(
          llvm::ConstantFP::get(llvm_float_type(context_, value->type), value->real),
          type_of(value));
    return llvm::ConstantInt::get(type_of(value), static_cast<uint64_t>(value->integer()),
                                  is_signed(value->type.dtype));
  }

  void emit(const ir::Region& region) {
    for (const ir::Op* op : region.ops) {
      if (op->location && target_.wants_line_info()) note_line(op->location);
      llvm::SmallVector<Value*> operands;
      for (const ir::Value* operand : op->operands) operands.push_back(get(operand));
      if (op->is_structured()) {
        emit_structured(*op, operands);
      } else if (op->is_terminator()) {
        emit_terminator(*op, operands);
      } else {
        Value* result = target_.emit_own_way(b_, *op, operands);
        if (!result) result = emit_arithmetic(b_, target_, *op, operands);
        if (!result) result = emit_other(*op, operands);
        if (!op->results.empty()) values_[op->result()->id] = result;
      }
    }
  }

  void note_line(const Location& location) {
    if (!line_info_) line_info_.emplace(*function_, location);
    b_.SetCurrentDebugLocation(line_info_->at(*location));
  }

  /// A block that is not placed yet, with a phi for each of `values`.
  BasicBlock* merge_block(const ir::Values& values) {
    BasicBlock* block = BasicBlock::Create(context_);
    for (const ir::Value* value : values)
      values_[value->id] = llvm::PHINode::Create(type_of(value), 2, "", block);
    return block;
  }

  void continue_in(BasicBlock* block) {
    block->insertInto(function_);
    b_.SetInsertPoint(block);
  }

  llvm::Instruction* jump(BasicBlock* block, llvm::ArrayRef<Value*> values) {
    for (const auto& [phi, value] : llvm::zip(block->phis(), values))
      phi.addIncoming(value, b_.GetInsertBlock());
    return b_.CreateBr(block);
  }

  llvm::MDNode* branch_weights(ir::Hint hint) {
    if (hint == ir::Hint::None) return nullptr;
    llvm::MDBuilder metadata(context_);
    return hint == ir::Hint::Likely ? metadata.createLikelyBranchWeights()
                                    : metadata.createUnlikelyBranchWeights();
  }

  void emit_structured(const ir::Op& op, llvm::ArrayRef<Value*> operands) {
    ends_[op.id] = merge_block(op.results);
    if (op.opcode == Opcode::If) {
      BasicBlock* then = new_block();
      BasicBlock* otherwise = merge_block({});
      b_.CreateCondBr(operands[0], then, otherwise, branch_weights(op.imm<ir::Hint>()));
      b_.SetInsertPoint(then);
      emit(*op.regions[0]);
      continue_in(otherwise);
    } else if (op.opcode == Opcode::Loop) {
      headers_[op.id] = merge_block(op.body().parameters);
      jump(headers_[op.id], operands);
      continue_in(headers_[op.id]);
    }
    emit(*op.regions.back());
    continue_in(ends_[op.id]);
  }

  void emit_terminator(const ir::Op& op, llvm::ArrayRef<Value*> operands) {
    if (op.opcode == Opcode::Repeat) {
      llvm::Instruction* latch = jump(headers_[op.enclosing()->id], operands);
      advise_unrolling(*latch, op.enclosing()->imm<ir::Hint>());
    } else if (op.opcode != Opcode::Exit) {
      b_.CreateUnreachable();
    } else if (op.target != &source_.root()) {
      jump(ends_[op.target->id], operands);
    } else {
      b_.Insert(llvm::ReturnInst::Create(context_, operands.empty() ? nullptr : operands[0]));
    }
  }

  void advise_unrolling(llvm::Instruction& latch, ir::Hint hint) {
    if (hint == ir::Hint::None) return;
    const auto option = [&](const char* name, llvm::Metadata* value = nullptr) -> llvm::Metadata* {
      llvm::SmallVector<llvm::Metadata*> parts{
          llvm::MDString::get(context_, concat("llvm.loop.unroll.", name))};
      if (value) parts.push_back(value);
      return llvm::MDNode::get(context_, parts);
    };
    llvm::SmallVector<llvm::Metadata*> options{nullptr};
    if (hint == ir::Hint::InFours)
      // By default, LLVM would forbid ptxas to unroll the result any further.
      options.append({option("count", llvm::ConstantAsMetadata::get(b_.getInt32(4))),
                      option("followup_unrolled", option("runtime.disable"))});
    else options.push_back(option(hint == ir::Hint::Unroll ? "full" : "disable"));
    llvm::MDNode* loop = llvm::MDNode::getDistinct(context_, options);
    loop->replaceOperandWith(0, loop);
    latch.setMetadata(llvm::LLVMContext::MD_loop, loop);
  }

  Value* emit_other(const ir::Op& op, llvm::ArrayRef<Value*> operands) {
    const ir::Type type = moved_type(op);
    switch (op.opcode) {
    case Opcode::Load: {
      // Reading stack memory that nothing wrote must give some value, not an undefined one.
      const ir::Allocation* allocation = ir::allocation_of(op.operands[0]);
      Value* value = load(type, operands[0], &op);
      const bool may_be_unset = allocation && !allocation->is_shared() &&
                                allocation->space != ir::Allocation::Space::Constant &&
                                allocation->count > 1;
      return may_be_unset ? b_.CreateFreeze(value) : value;
    }
    case Opcode::Store:
      return op.imm<ir::StoreKind>() == ir::StoreKind::Streaming
                 ? store_past_cache(type, operands[0], operands.back())
                 : described(store(type, operands[0], operands.back()), &op);
    case Opcode::Prefetch:
      return b_.CreateIntrinsic(b_.getVoidTy(), llvm::Intrinsic::prefetch,
                                {operands[0], b_.getInt32(0), b_.getInt32(3), b_.getInt32(1)});
    case Opcode::Atomic: return atomic(op, type, operands);
    case Opcode::Address:
      return op.attributes.allocation->is_shared() ? target_.emit_thread_op(b_, op, operands)
                                                   : address_of(*op.attributes.allocation);
    case Opcode::Libdevice:
      return call_pure(b_, "__nv_" + op.attributes.symbol, operands, llvm_type(context_, type));
    case Opcode::HostCall: return call_host(op.imm<ir::Hint>(), operands);
    case Opcode::LocalInterleave: return b_.getInt64(1);
    case Opcode::Splat: return b_.CreateVectorSplat(type.lanes, operands[0]);
    case Opcode::Iota: return b_.CreateStepVector(llvm_type(context_, type));
    case Opcode::Extract: return b_.CreateExtractElement(operands[0], operands[1]);
    case Opcode::Permute:
      return b_.CreateShuffleVector(operands[0], operands[1], op.attributes.pattern);
    case Opcode::Pack:
      return b_.CreateZExt(b_.CreateBitCast(operands[0], b_.getIntNTy(op.operands[0]->type.lanes)),
                           b_.getInt32Ty());
    case Opcode::Unpack: return unpack(operands[0], type.lanes);
    case Opcode::LoadStrided: return load_strided(type, operands[0], operands[1]);
    case Opcode::Gather: return gather(type, operands[0], operands[1]);
    case Opcode::StoreStrided: return store_strided(type, operands[0], operands[1], operands[2]);
    case Opcode::StoreMasked:
      return b_.CreateMaskedStore(b_.CreateZExt(operands[2], stored_type(type)), operands[0],
                                  alignment(type), operands[1]);
    default: return target_.emit_thread_op(b_, op, operands);
    }
  }

  Value* call_host(ir::Hint hint, llvm::ArrayRef<Value*> operands) {
    llvm::CallInst* call = b_.CreateCall(function_type(b_.getVoidTy(), operands),
                                         b_.CreateLoad(b_.getPtrTy(), operands[0]), operands);
    if (hint != ir::Hint::Unlikely) return call;
    call->addFnAttr(llvm::Attribute::Cold);
    call->setOnlyAccessesInaccessibleMemOrArgMem();
    return call;
  }

  Value* described(llvm::Instruction* instruction, const ir::Op* access) const {
    if (access) target_.describe_access(*instruction, *access);
    return instruction;
  }

  Value* atomic(const ir::Op& op, ir::Type type, llvm::ArrayRef<Value*> operands) {
    constexpr llvm::AtomicOrdering relaxed = llvm::AtomicOrdering::Monotonic;
    const llvm::SyncScope::ID scope = context_.getOrInsertSyncScopeID(target_.atomic_scope());
    if (const auto kind = op.imm<ir::AtomicKind>(); kind != ir::AtomicKind::CompareAndSwap) {
      Value* operand = b_.CreateBitCast(operands[2], llvm_float_type(context_, type));
      llvm::Instruction* update =
          b_.CreateAtomicRMW(atomic_operation(kind, type.dtype), operands[0], operand,
                             alignment(type), relaxed, scope);
      return b_.CreateBitCast(described(update, &op), llvm_type(context_, type));
    }
    // A vector is swapped as one wide integer.
    llvm::Type* whole = b_.getIntNTy(8 * type.bytes());
    Value* expected = b_.CreateBitCast(operands[2], whole);
    Value* outcome =
        b_.CreateAtomicCmpXchg(operands[0], expected, b_.CreateBitCast(operands[3], whole),
                               llvm::Align(type.bytes()), relaxed, relaxed, scope);
    return b_.CreateBitCast(b_.CreateExtractValue(outcome, 0), llvm_type(context_, type));
  }

  /// Not a bitcast: without AVX-512, LLVM often takes that apart one bit at a time.
  Value* unpack(Value* bits, unsigned lanes) {
    llvm::SmallVector<uint32_t> lane_bits;
    for (unsigned lane = 0; lane < lanes; ++lane) lane_bits.push_back(1U << lane);
    Value* own_bit = llvm::ConstantDataVector::get(context_, lane_bits);
    return b_.CreateICmpEQ(b_.CreateAnd(b_.CreateVectorSplat(lanes, bits), own_bit), own_bit);
  }

  /// A bool is a byte in memory.
  llvm::Type* stored_type(ir::Type type) const {
    return llvm_type(context_,
                     type.is_bool() ? ir::Type(DType::UInt8).with_lanes(type.lanes) : type);
  }

  static llvm::Align alignment(ir::Type type) { return llvm::Align(size_of(type.dtype)); }

  Value* load(ir::Type type, Value* pointer, const ir::Op* access = nullptr) {
    Value* value =
        described(b_.CreateAlignedLoad(stored_type(type), pointer, alignment(type)), access);
    return type.is_bool() ? b_.CreateIsNotNull(value) : value;
  }

  llvm::Instruction* store(ir::Type type, Value* pointer, Value* value) {
    return b_.CreateAlignedStore(b_.CreateZExt(value, stored_type(type)), pointer, alignment(type));
  }

  Value* store_past_cache(ir::Type type, Value* pointer, Value* value) {
    llvm::StoreInst* store =
        b_.CreateAlignedStore(b_.CreateZExt(value, stored_type(type)), pointer, llvm::Align(16));
    mark_nontemporal(*store);
    return store;
  }

  Value* load_strided(ir::Type type, Value* pointer, Value* stride) {
    Value* vector = llvm::PoisonValue::get(llvm_type(context_, type));
    for (uint64_t lane = 0; lane < type.lanes; ++lane, pointer = b_.CreatePtrAdd(pointer, stride))
      vector = b_.CreateInsertElement(vector, load(type.scalar(), pointer), lane);
    return b_.CreateFreeze(vector);
  }

  /// Gather instructions are slow on most processors, and so is taking a lane out of a register.
  /// The offsets go through memory instead, by volatile loads, which LLVM leaves alone.
  Value* gather(ir::Type type, Value* pointer, Value* offsets) {
    Value* memory = address_of(gather_offsets_);
    b_.CreateAlignedStore(offsets, memory, llvm::Align(32));
    Value* vector = llvm::PoisonValue::get(llvm_type(context_, type));
    for (unsigned lane = 0; lane < type.lanes; ++lane) {
      Value* offset = b_.CreateLoad(b_.getInt32Ty(),
                                    b_.CreateConstGEP1_32(b_.getInt32Ty(), memory, lane), true);
      vector = b_.CreateInsertElement(vector, load(type.scalar(), b_.CreatePtrAdd(pointer, offset)),
                                      lane);
    }
    return b_.CreateFreeze(vector);
  }

  Value* store_strided(ir::Type type, Value* pointer, Value* stride, Value* vector) {
    for (uint64_t lane = 0; lane < type.lanes; ++lane, pointer = b_.CreatePtrAdd(pointer, stride))
      store(type.scalar(), pointer, b_.CreateExtractElement(vector, lane));
    return nullptr;
  }

  Value* address_of(const ir::Allocation& allocation) {
    Value*& address = addresses_[&allocation];
    if (!address)
      address = allocation.space == ir::Allocation::Space::Constant ? constant_memory(allocation)
                                                                    : stack_memory(allocation);
    return address;
  }

  Value* constant_memory(const ir::Allocation& allocation) {
    llvm::Constant* contents =
        llvm::ConstantDataArray::getString(context_, allocation.contents, false);
    auto* memory = new llvm::GlobalVariable(
        module_, contents->getType(), true, llvm::GlobalValue::InternalLinkage, contents,
        concat("constant_", addresses_.size()), nullptr, llvm::GlobalValue::NotThreadLocal,
        target_.global_address_space());
    memory->setAlignment(llvm::Align(allocation.alignment()));
    return b_.CreateAddrSpaceCast(memory, b_.getPtrTy());
  }

  Value* stack_memory(const ir::Allocation& allocation) {
    LlvmBuilder entry(&function_->getEntryBlock(), function_->getEntryBlock().begin());
    llvm::AllocaInst* memory =
        entry.CreateAlloca(llvm::ArrayType::get(entry.getInt8Ty(), allocation.bytes()));
    const uint64_t natural = std::min<uint64_t>(32, llvm::bit_floor<uint64_t>(allocation.bytes()));
    memory->setAlignment(llvm::Align(std::max(natural, allocation.wanted_alignment)));
    return entry.CreateAddrSpaceCast(memory, entry.getPtrTy());
  }

  const ir::Function& source_;
  Target& target_;
  llvm::Module& module_;
  llvm::LLVMContext& context_;
  LlvmBuilder b_;
  llvm::Function* function_ = nullptr;
  std::optional<LineInfo> line_info_;
  std::vector<Value*> values_;
  std::vector<BasicBlock*> ends_;
  std::vector<BasicBlock*> headers_;
  std::map<const ir::Allocation*, Value*> addresses_;
  ir::Allocation gather_offsets_{ir::Allocation::Space::Stack, sizeof(int32_t), warp_size};
};

} // namespace

llvm::Type* llvm_type(llvm::LLVMContext& context, ir::Type type) {
  if (type.is_vector())
    return llvm::FixedVectorType::get(llvm_type(context, type.scalar()), type.lanes);
  if (type.is_pointer) return llvm::PointerType::getUnqual(context);
  if (type.dtype == DType::Float32) return llvm::Type::getFloatTy(context);
  if (type.dtype == DType::Float64) return llvm::Type::getDoubleTy(context);
  return llvm::Type::getIntNTy(context, bits_of(type.dtype));
}

llvm::Type* llvm_float_type(llvm::LLVMContext& context, ir::Type type) {
  llvm::Type* held = llvm_type(context, type);
  if (!is_half(type.dtype)) return held;
  return held->getWithNewType(type.dtype == DType::Float16 ? llvm::Type::getHalfTy(context)
                                                           : llvm::Type::getBFloatTy(context));
}

void emit_function(const ir::Function& function, Target& target, llvm::Module& module) {
  Emitter(function, target, module).run();
}

} // namespace ws::codegen
