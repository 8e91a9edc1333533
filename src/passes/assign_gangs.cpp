#include "passes/assign_gangs.h"

#include "ir/rewriter.h"
#include "ir/warps.h"

namespace ws::passes {
namespace {

using namespace ir;

/// On the stack, LLVM can keep a small array in registers.
constexpr int64_t max_stack_bytes = int64_t{16} * 1024;

bool needs_contiguous_array(const Op& op) {
  return op.opcode == Opcode::Check && op.imm<FaultKind>() == FaultKind::Contiguity;
}

class GangAssigner final : public Rewriter {
public:
  GangAssigner(const Function& source, Builder& builder, const GangLayout& layout)
      : Rewriter(source, builder), layout_(layout),
        gangs_may_wait_(contains(source.root(), Opcode::Barrier) ||
                        contains_if(source.root(), is_warp_call)),
        interleaves_(!contains_if(source.root(), needs_contiguous_array)) {}

private:
  void rewrite(const Op& op) override {
    const Allocation* allocation = op.attributes.allocation.get();
    if (op.opcode == Opcode::ThreadIdx) bind(op.result(), layout_.coordinate(b, op.imm<int>()));
    else if (op.opcode == Opcode::LocalInterleave)
      bind(op.result(), b.int64(interleaves_ ? layout_.lanes : 1));
    else if (allocation && allocation->space == Allocation::Space::Local)
      bind(op.result(), local_address(*allocation));
    else copy(op);
  }

  Value* local_address(const Allocation& local) {
    // Without interleaving, a thread's whole array counts as one element.
    const int64_t slot_bytes = interleaves_ ? local.element_bytes : (local.bytes() + 15) / 16 * 16;
    const int64_t slots = (interleaves_ ? local.count : 1) * layout_.lanes;
    const int64_t gang_bytes = slot_bytes * slots;
    std::shared_ptr<const Allocation>& storage = storage_[&local];
    if (!storage) {
      // Gangs that never wait run one after another, and can all use the same memory.
      const int64_t copies = gangs_may_wait_ ? layout_.gangs() : 1;
      const bool on_stack =
          !gangs_may_wait_ && layout_.lanes > 1 && stack_bytes_ + gang_bytes <= max_stack_bytes;
      if (on_stack) stack_bytes_ += gang_bytes;
      storage = std::make_shared<Allocation>(
          Allocation{on_stack ? Allocation::Space::Stack : Allocation::Space::Shared, slot_bytes,
                     slots * copies});
    }
    Value* pointer = b.address(storage);
    if (gangs_may_wait_)
      pointer = b.offset(pointer, b.mul(b.convert(layout_.gang(b), DType::Int64), gang_bytes));
    return b.offset(pointer, b.mul(layout_.lane(b), slot_bytes));
  }

  const GangLayout& layout_;
  bool gangs_may_wait_;
  bool interleaves_;
  int64_t stack_bytes_ = 0;
  std::map<const Allocation*, std::shared_ptr<const Allocation>> storage_;
};

} // namespace

FunctionPtr assign_gangs(const Function& kernel, const GangLayout& layout) {
  return rewritten<GangAssigner>(kernel, layout);
}

} // namespace ws::passes
