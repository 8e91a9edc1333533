#include "builtins/collective_algorithms.h"

#include "ir/warps.h"

namespace ws::builtins {
namespace {

using ir::ShuffleMode;
using ir::Value;
using ir::Values;

class Steps {
public:
  explicit Steps(const Collective& collective)
      : collective_(collective), b_(collective.b),
        thread_(b_.convert(ir::linear_thread(b_), DType::Int64)),
        lane_(b_.floor_mod(thread_, warp_size)), warp_(b_.floor_div(thread_, warp_size)) {}

  Value* reduce(Value* x, Value* valid) {
    Value* threads = b_.convert(ir::block_threads(b_), DType::Int64);
    if (valid && collective_.storage) threads = b_.min(threads, b_.max(valid, 0));
    Value* lanes = b_.min(b_.sub(threads, b_.mul(warp_, warp_size)), warp_size);
    if (valid && !collective_.storage) lanes = b_.min(lanes, valid);

    // In a whole warp, what the upper lanes wrongly take in never reaches lane 0.
    Value* is_whole = b_.eq(lanes, warp_size);
    for (int distance = 1; distance < warp_size; distance *= 2) {
      Value* above = shuffle(ShuffleMode::Down, x, distance);
      x = combine_if(b_.bit_or(is_whole, b_.lt(b_.add(lane_, distance), lanes)), x, above, x);
    }
    if (!collective_.storage) return x;

    publish(x, 0);
    Value* warps = b_.floor_div(b_.add(threads, warp_size - 1), warp_size);
    return b_.branch(
        b_.eq(warp_, 0), [&] { return Values{total_of_warps(x->type, warps)}; },
        [&] { return Values{x}; })[0];
  }

  Value* scan(Value* x, Value* initial) {
    for (int distance = 1; distance < warp_size; distance *= 2)
      x = combine_if(b_.le(distance, lane_), shuffle(ShuffleMode::Up, x, distance), x, x);

    Value* before_warp = x;
    if (collective_.storage) {
      publish(x, warp_size - 1);
      Value* is_later = b_.lt(0, warp_);
      before_warp = b_.branch(
          is_later, [&] { return Values{total_of_warps(x->type, warp_)}; },
          [&] { return Values{x}; })[0];
      x = combine_if(is_later, before_warp, x, x);
    }
    if (!initial) return x;
    Value* below = shuffle(ShuffleMode::Up, x, 1);
    Value* before = b_.select(b_.eq(lane_, 0), before_warp, below);
    return combine_if(b_.lt(0, collective_.storage ? thread_ : lane_), initial, before, initial);
  }

private:
  Value* shuffle(ShuffleMode mode, Value* x, int distance) {
    Value* words = ir::whole_words(b_, x);
    const Values operands{b_.uint32(-1), words, b_.constant(DType::Int32, distance)};
    return b_.convert(b_.emit(ir::Opcode::Shuffle, words->type, operands, ir::Attributes::of(mode)),
                      x->type.dtype);
  }

  /// A branch, since the operator may be a device function that must not see invalid items.
  Value* combine_if(Value* condition, Value* left, Value* right, Value* otherwise) {
    return b_.branch(
        condition, [&] { return Values{collective_.combine(left, right)}; },
        [&] { return Values{otherwise}; })[0];
  }

  Value* slot(Value* warp, ir::Type type) {
    return b_.offset(collective_.storage, b_.mul(warp, type.bytes()));
  }

  /// Makes each warp's `x`, as it is in one lane, visible to the block.
  void publish(Value* x, int from_lane) {
    b_.when(b_.eq(lane_, from_lane), [&] { b_.store(slot(warp_, x->type), x); });
    b_.append(ir::Opcode::Barrier);
  }

  Value* total_of_warps(ir::Type type, Value* count) {
    const auto add_warp = [&](ir::Op& loop, const Values& state) {
      b_.exit_if(b_.le(count, state[0]), loop, {state[1]});
      Value* total = collective_.combine(state[1], b_.load(type, slot(state[0], type)));
      return Values{b_.add(state[0], 1), total};
    };
    return b_.loop({b_.int64(1), b_.load(type, collective_.storage)}, add_warp)[0];
  }

  const Collective& collective_;
  ir::Builder& b_;
  Value* thread_;
  Value* lane_;
  Value* warp_;
};

} // namespace

Value* Collective::reduce(Value* x, Value* valid) const { return Steps(*this).reduce(x, valid); }

Value* Collective::scan(Value* x, Value* initial) const { return Steps(*this).scan(x, initial); }

} // namespace ws::builtins
