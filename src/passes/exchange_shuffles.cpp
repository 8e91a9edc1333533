// One attempt takes three steps, with a warp wait between them, and all waiting threads of a block
// take each step together:
//
//   1. Post the mask and the value.
//   2. If no lane of the mask has posted a different one, take the value. A lane that has posted
//      nothing has returned or stands at a block barrier, and will not come.
//   3. Withdraw. If the attempt failed, the lanes that held it up have moved on: try again. If
//      nobody in the warp succeeded, nobody ever will.

#include "passes/exchange_shuffles.h"

#include "ir/rewriter.h"
#include "ir/warps.h"

namespace ws::passes {
namespace {

using namespace ir;

class ShuffleExchanger final : public Rewriter {
public:
  ShuffleExchanger(const Function& source, Builder& builder, const GangLayout& layout)
      : Rewriter(source, builder), layout_(layout),
        warps_((volume(layout.block) + warp_size - 1) / warp_size),
        masks_(table(4, warps_ * warp_size, true)), values_(table(8, warps_ * warp_size, false)),
        successes_(table(4, warps_, false)) {}

private:
  using Table = std::shared_ptr<const Allocation>;

  static Table table(int64_t element_bytes, int64_t count, bool zeroed) {
    return std::make_shared<Allocation>(
        Allocation{Allocation::Space::Shared, element_bytes, count, zeroed});
  }

  Access entry(const Table& table, Value* index, Value* value = nullptr) {
    const Axis axis{b.convert(index, DType::Int64), b.int64(table->count),
                    b.int64(table->element_bytes)};
    return b.access(b.address(table), {axis}, value);
  }

  void wait() { b.append(Opcode::Barrier, {}, Attributes::of(WaitKind::Warp)); }

  Value* everyone_agrees(Value* mask, Value* first_thread) {
    const auto check_lane = [&](Op& loop, const Values& state) {
      Value* lane = b.assume(state[0], 0, warp_size);
      b.exit_if(b.eq(lane, warp_size), loop, {state[1]});
      Value* posted = b.load(DType::UInt32, entry(masks_, b.add(first_thread, lane)));
      Value* is_outside = b.eq(b.bit_and(b.shr(mask, b.convert(lane, DType::UInt32)), 1), 0);
      Value* agrees = b.bit_or(is_outside, b.bit_or(b.eq(posted, 0), b.eq(posted, mask)));
      return Values{b.add(lane, 1), b.bit_and(state[1], agrees)};
    };
    return b.loop({b.constant(DType::Int32, 0), b.boolean(true)}, check_lane, Hint::KeepRolled)[0];
  }

  void rewrite(const Op& op) override {
    if (op.opcode != Opcode::Shuffle) return copy(op);
    const Values operands = lookup_all(op.operands);
    Value* mask = operands[0];
    Value* thread = b.add(b.mul(layout_.gang(b), layout_.lanes), layout_.lane(b));
    Value* warp = b.floor_div(thread, warp_size);
    Value* first_thread = b.mul(warp, warp_size);
    Value* source_lane =
        shuffle_source(b, op.imm<ShuffleMode>(), b.floor_mod(thread, warp_size), operands[2]);

    const auto attempt = [&](Op& loop, const Values&) {
      b.store(entry(masks_, thread, mask));
      b.store(entry(values_, thread, operands[1]));
      Value* earlier_successes = b.load(DType::UInt32, entry(successes_, warp));
      wait();
      Value* succeeded = everyone_agrees(mask, first_thread);
      Value* taken = b.load(op.result()->type, entry(values_, b.add(first_thread, source_lane)));
      b.when(succeeded, [&] { b.store(entry(successes_, warp, b.add(earlier_successes, 1))); });
      wait();
      b.store(entry(masks_, thread, b.uint32(0)));
      b.exit_if(succeeded, loop, {taken});
      Value* successes = b.load(DType::UInt32, entry(successes_, warp));
      b.check(b.ne(successes, earlier_successes), FaultKind::WarpMasks, {mask});
      return Values{};
    };
    bind(op.result(), b.loop({}, attempt)[0]);
  }

  const GangLayout& layout_;
  int64_t warps_;
  Table masks_;
  Table values_;
  Table successes_;
};

} // namespace

FunctionPtr exchange_shuffles(const Function& kernel, const GangLayout& layout) {
  return rewritten<ShuffleExchanger>(kernel, layout);
}

} // namespace ws::passes
