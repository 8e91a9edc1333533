// Runs neighbouring blocks as one of up to 1024 threads, so that a round of a grid-stride loop
// covers a longer run of memory. For blocks of 256:
//
//   t = threadIdx.x               member = threadIdx.x // 256
//   b = blockIdx.x          =>    t, b = threadIdx.x % 256, blockIdx.x + member
//   s = shared.array(8)           s = the member's own part of a larger array
//
// Every thread keeps its indices, its warp and its shared memory. The members do share barriers.
// That only adds waiting, but it would hang a block that waits for another, so `polls` is not
// handled. After a fault the scheduler lets earlier members run on, so the same block is reported.

#include "cpu/tune/join_blocks.h"

#include "cpu/tune/grid_stride.h"
#include "ir/rewriter.h"
#include "passes/fix_block_shape.h"

namespace ws::cpu {
namespace {

using namespace ir;

constexpr Traits handled = trait::solitary | trait::shares | trait::orders | trait::sleeps |
                           trait::sees_warp | trait::waits_for_warp | trait::waits_for_block;
/// Each array is multiplied, and should still fit in the cache.
constexpr int64_t max_array_bytes = 4096;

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

FunctionPtr join_blocks(const Function& kernel, const analysis::KernelFacts& facts,
                        GangLayout& layout) {
  const Dim3 block = layout.block;
  const auto count = static_cast<int>(max_block_threads / block[0]);
  const bool is_row_of_warps = volume(block) == block[0] && block[0] % warp_size == 0;
  if (!facts.traits.within(handled) || !is_row_of_warps || count == 1 ||
      facts.has_dynamic_shared_memory || facts.largest_allocation_bytes > max_array_bytes ||
      !has_steppable_loop(kernel))
    return nullptr;
  layout = layout.joined(count);
  return rewritten<BlockJoiner>(*passes::fix_block_shape(kernel, block), block[0], count);
}

} // namespace ws::cpu
