// Spells a grid sync as a wait by one thread of each block, between two barriers:
//
//                       barrier
//   grid.sync()   =>    if this thread is the first: wait for the other blocks
//                       barrier
//
// The first barrier makes that thread stand for all its block has done, and the second holds the
// block until it is back. It ends because the launch runs all blocks at once, or is refused.

#include "passes/expand_grid_syncs.h"

#include "ir/rewriter.h"

namespace ws::passes {
namespace {

using namespace ir;

class GridSyncExpander final : public Rewriter {
public:
  GridSyncExpander(const Function& source, Builder& builder, GridWait wait)
      : Rewriter(source, builder), wait_(wait) {}

private:
  void rewrite(const Op& op) override {
    if (!grid_) grid_ = b.function().add_parameter(b.function().root().body(), Type::pointer());
    if (op.opcode != Opcode::GridSync) return copy(op);
    // Whichever thread is first waits for its block, since any one of them may have returned.
    Value* is_taken = b.address(flag_);
    b.store(is_taken, b.uint32(0));
    b.append(Opcode::Barrier);
    b.when(b.eq(b.atomic(AtomicKind::Exchange, b.access(is_taken, {}, b.uint32(1))), 0), [&] {
      if (wait_ == GridWait::OnHost) b.append(Opcode::HostCall, {grid_});
      else wait_on_counter();
    });
    b.append(Opcode::Barrier);
  }

  /// The blocks' shares add up to the top bit, so that flips once all have arrived.
  void wait_on_counter() {
    Value* top = b.uint32(1U << 31);
    Value* blocks = b.uint32(1);
    Value* is_first = b.boolean(true);
    for (const int axis : {0, 1, 2}) {
      blocks = b.mul(blocks, b.convert(b.emit(Opcode::GridDim, DType::Int32, {}, {.imm = axis}),
                                       DType::UInt32));
      is_first =
          b.bit_and(is_first, b.eq(b.emit(Opcode::BlockIdx, DType::Int32, {}, {.imm = axis}), 0));
    }
    const auto add = [&](Value* share) {
      return b.atomic(AtomicKind::Add, b.access(grid_, {}, share));
    };
    b.append(Opcode::Fence, {}, Attributes::of(FenceScope::Device));
    Value* before = add(b.select(is_first, b.sub(top, b.sub(blocks, 1)), 1));
    b.loop({}, [&](Op& loop, const Values&) {
      b.exit_if(b.le(top, b.bit_xor(before, add(b.uint32(0)))), loop);
      return Values{};
    });
    b.append(Opcode::Fence, {}, Attributes::of(FenceScope::Device));
  }

  GridWait wait_;
  Value* grid_ = nullptr;
  std::shared_ptr<const Allocation> flag_ =
      std::make_shared<Allocation>(Allocation{Allocation::Space::Shared, size_of(DType::UInt32)});
};

} // namespace

FunctionPtr expand_grid_syncs(const Function& kernel, GridWait wait) {
  return rewritten<GridSyncExpander>(kernel, wait);
}

} // namespace ws::passes
