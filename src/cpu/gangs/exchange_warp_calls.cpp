// Makes warp calls work wherever their lanes are, by an exchange through the block's memory:
//
//   y = shfl(mask, x, k)    =>   if all lanes of the mask are active: y = shfl(mask, x, k)
//                                else: attempt the exchange until it succeeds
//
// One attempt takes three steps, with a Yield between them, and all waiting threads of a block
// take each step together:
//
//   1. Post the mask and the value.
//   2. If no lane of the mask has posted a different one, take the result. A lane that has posted
//      nothing has returned or stands at a block barrier, and will not come.
//   3. Withdraw. If the attempt failed, the lanes that held it up have moved on: try again. If
//      nobody in the warp got anywhere, nobody ever will.
//
// A thread that yields in a polling loop takes the same steps, posting what equals no mask.

#include "cpu/gangs/exchange_warp_calls.h"

#include "ir/rewriter.h"
#include "ir/warps.h"

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int64_t polling = int64_t{1} << warp_size;

class WarpCallExchanger final : public Rewriter {
public:
  WarpCallExchanger(const Function& source, Builder& builder, const GangLayout& layout)
      : Rewriter(source, builder), layout_(layout),
        warps_((volume(layout.block) + warp_size - 1) / warp_size),
        masks_(table(warps_ * warp_size, true)), values_(table(warps_ * warp_size, false)),
        progress_(table(warps_, false)) {}

private:
  using Table = std::shared_ptr<const Allocation>;

  static Table table(int64_t count, bool zeroed) {
    return std::make_shared<Allocation>(
        Allocation{Allocation::Space::Shared, size_of(DType::UInt64), count, zeroed});
  }

  Access entry(const Table& table, Value* index, Value* value = nullptr) {
    const Axis axis{b.convert(index, DType::Int64), b.int64(table->count),
                    b.int64(table->element_bytes)};
    return b.access(b.address(table), {axis}, value);
  }

  Value* read(const Table& table, Value* index) {
    return b.load(DType::UInt64, entry(table, index));
  }
  Value* thread() { return b.add(b.mul(layout_.gang(b), layout_.lanes), layout_.lane(b)); }
  Value* own_lane() { return b.floor_mod(thread(), warp_size); }
  Value* warp() { return b.floor_div(thread(), warp_size); }
  Value* thread_in(Value* lane) { return b.add(b.mul(warp(), warp_size), lane); }
  void wait() { b.append(Opcode::Yield); }

  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Yield) {
      attempt(b.constant(DType::UInt64, polling), [&] { return b.boolean(true); });
    } else if (op.opcode == Opcode::ActiveMask && layout_.lanes == 1) {
      bind(op.result(), b.shl(1, b.convert(own_lane(), DType::UInt32)));
    } else if (is_warp_call(op)) {
      rewrite_call(op);
    } else {
      copy(op);
    }
  }

  void rewrite_call(const Op& op) {
    if (layout_.lanes == 1) return bind_all(op.results, exchange(op));
    Value* mask = lookup(op.operands[0]);
    Value* present = b.emit(Opcode::ActiveMask, DType::UInt32);
    // A lane that is here with another mask is making another call.
    if (!mask->is_constant()) present = b.emit(Opcode::Match, DType::UInt32, {present, mask});
    Value* elsewhere =
        b.bit_xor(layout_.occupied_lanes(b, layout_.gang(b), layout_.threads(b)), present);
    Value* all_present = b.eq(b.bit_and(mask, elsewhere), 0);
    const auto in_registers = [&] { return copy(op), lookup_all(op.results); };
    bind_all(op.results,
             b.branch(all_present, in_registers, [&] { return exchange(op); }, Hint::Likely));
  }

  /// Takes the three steps. Returns whether any thread of the warp got on.
  Value* attempt(Value* posted, const std::function<Value*()>& succeeds) {
    b.store(entry(masks_, thread(), posted));
    Value* earlier = read(progress_, warp());
    wait();
    b.when(succeeds(), [&] { b.store(entry(progress_, warp(), b.add(earlier, 1))); });
    wait();
    b.store(entry(masks_, thread(), b.constant(DType::UInt64, 0)));
    return b.ne(read(progress_, warp()), earlier);
  }

  Values exchange(const Op& op) {
    const Values operands = lookup_all(op.operands);
    Value* mask = operands[0];
    Value* posted = b.convert(mask, DType::UInt64);
    return b.loop({}, [&](Op& loop, const Values&) {
      if (operands.size() > 1) b.store(entry(values_, thread(), as_word(operands[1])));
      Value* succeeded = nullptr;
      Values results;
      Value* anyone_got_on = attempt(posted, [&] {
        Value* waiting = b.bit_and(mask, lanes_where(b, [&](Value* lane) {
                                     return b.ne(read(masks_, thread_in(lane)), 0);
                                   }));
        Value* agreeing = lanes_where(
            b, [&](Value* lane) { return b.eq(read(masks_, thread_in(lane)), posted); });
        results = take_result(op, operands, waiting);
        return succeeded = b.eq(b.bit_and(waiting, agreeing), waiting);
      });
      b.exit_if(succeeded, loop, results);
      b.check(anyone_got_on, FaultKind::WarpMasks, {mask});
      return Values{};
    });
  }

  Value* as_word(Value* value) { return b.convert(b.reinterpret(value), DType::UInt64); }

  Values take_result(const Op& op, const Values& operands, Value* present) {
    if (op.opcode == Opcode::SyncWarp) return {};
    if (op.opcode == Opcode::Shuffle) {
      Value* word = read(
          values_, thread_in(shuffle_source(b, op.imm<ShuffleMode>(), own_lane(), operands[2])));
      Value* bits = b.convert(word, b.reinterpret(operands[1])->type.dtype);
      return {b.emit(Opcode::Bitcast, op.result()->type, {bits})};
    }
    Value* sought = as_word(op.opcode == Opcode::Ballot ? b.boolean(true) : operands[1]);
    return {b.bit_and(present, lanes_where(b, [&](Value* lane) {
                        return b.eq(read(values_, thread_in(lane)), sought);
                      }))};
  }

  const GangLayout& layout_;
  int64_t warps_;
  Table masks_;
  Table values_;
  Table progress_;
};

} // namespace

FunctionPtr exchange_warp_calls(const Function& kernel, const GangLayout& layout) {
  return rewritten<WarpCallExchanger>(kernel, layout);
}

} // namespace ws::cpu
