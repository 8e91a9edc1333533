// Names threads by gang and lane. For a block of 64 by 4 threads, in gangs of 32:
//
//   x = threadIdx.x                 x = gang % 2 * 32 + lane
//   y = threadIdx.y           =>    y = gang // 2
//   mine = local.array(8)           mine = storage + lane * itemsize, with a stride of 32 items
//
// Later passes can then see that x counts up and y is uniform. Each thread has one gang and lane,
// so it keeps its position and has memory of its own. A gang's local arrays are interleaved, so
// that the same element of each is one vector, unless settle_local_layout has ruled that out.

#include "cpu/gangs/assign_gangs.h"

#include "ir/rewriter.h"

namespace ws::cpu {
namespace {

using namespace ir;

/// On the stack, LLVM can keep a small array in registers.
constexpr int64_t max_stack_bytes = int64_t{16} * 1024;

class GangAssigner final : public Rewriter {
public:
  GangAssigner(const Function& source, Builder& builder, const GangLayout& layout)
      : Rewriter(source, builder), layout_(layout),
        gangs_may_wait_(traits_within(source.root()).has_any(trait::waits | trait::yields)),
        interleaves_(contains(source.root(), Opcode::LocalInterleave)) {}

private:
  void rewrite(const Op& op) override {
    const Allocation* allocation = op.attributes.allocation.get();
    if (op.opcode == Opcode::ThreadIdx) bind(op.result(), layout_.coordinate(b, op.imm<int>()));
    else if (op.opcode == Opcode::LocalInterleave) bind(op.result(), b.int64(layout_.lanes));
    else if (allocation && allocation->space == Allocation::Space::Local)
      bind(op.result(), local_address(*allocation));
    else copy(op);
  }

  Value* local_address(const Allocation& local) {
    // Without interleaving, a thread's whole array counts as one element.
    const bool by_element = interleaves_ || local.count == 1;
    const int64_t slot_bytes = by_element ? local.element_bytes : (local.bytes() + 15) / 16 * 16;
    const int64_t slots = (by_element ? local.count : 1) * layout_.lanes;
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

} // namespace ws::cpu
