#include "passes/tune/join_blocks.h"

#include "ir/rewriter.h"
#include "passes/fix_block_shape.h"
#include "passes/yield_when_polling.h"

namespace ws::passes {
namespace {

using namespace ir;

class BlockJoiner final : public Rewriter {
public:
  BlockJoiner(const Function& source, Builder& builder, int64_t threads, int count)
      : Rewriter(source, builder), threads_(threads), count_(count) {}

private:
  Value* thread() { return b.emit(Opcode::ThreadIdx, DType::Int32); }
  Value* member() { return b.floor_div(thread(), threads_); }

  void rewrite(const Op& op) override {
    const Allocation* allocation = op.attributes.allocation.get();
    if (allocation && allocation->is_shared()) return bind(op.result(), own_part(*allocation));
    if (op.opcode == Opcode::ThreadIdx && op.imm() == 0)
      return bind(op.result(), b.floor_mod(thread(), threads_));
    copy(op);
    if (op.opcode == Opcode::BlockIdx && op.imm() == 0)
      bind(op.result(), b.assume(b.add(lookup(op.result()), member()), 0, max_grid[0] - 1));
  }

  Value* own_part(const Allocation& shared) {
    const int64_t bytes = (shared.bytes() + 63) / 64 * 64;
    std::shared_ptr<const Allocation>& all = joined_[&shared];
    if (!all)
      all = std::make_shared<Allocation>(Allocation{shared.space, bytes, count_, shared.zeroed});
    return b.offset(b.address(all), b.mul(member(), bytes));
  }

  int64_t threads_;
  int count_;
  std::map<const Allocation*, std::shared_ptr<const Allocation>> joined_;
};

} // namespace

int joinable_blocks(const Function& kernel, const Dim3& block) {
  constexpr int64_t max_shared_bytes = 4096;
  const auto is_obstacle = [](const Op& op) {
    const Allocation* allocation = op.attributes.allocation.get();
    return op.opcode == Opcode::GridSync || op.opcode == Opcode::BarrierCount ||
           (allocation && (allocation->space == Allocation::Space::DynamicShared ||
                           allocation->bytes() > max_shared_bytes));
  };
  // Joined blocks share their barriers, so one that waited for another would hold it up for good.
  if (volume(block) != block[0] || block[0] % warp_size != 0 || polls(kernel) ||
      contains_if(kernel.root(), is_obstacle))
    return 1;
  return static_cast<int>(max_block_threads / block[0]);
}

FunctionPtr join_blocks(const Function& kernel, const Dim3& block, int count) {
  return rewritten<BlockJoiner>(*fix_block_shape(kernel, block), block[0], count);
}

} // namespace ws::passes
