#include "derive/transpose_shuffle.h"

#include "derive/while_loop.h"
#include "ir/warps.h"

namespace ws::derive {

using namespace ir;

Value* lanes_in_warp(Builder& b, int64_t block_threads) {
  if (block_threads % warp_size == 0) return b.constant(DType::Int32, warp_size);
  return b.min(b.sub(block_threads, b.sub(linear_thread(b), lane_in_warp(b))), warp_size);
}

Value* transpose_shuffle(Builder& b, ShuffleMode mode, Value* operand, bool is_common,
                         Value* gradient, int64_t block_threads) {
  Value* lane = lane_in_warp(b);
  Value* lanes = lanes_in_warp(b, block_threads);
  const auto shuffle = [&](ShuffleMode kind, Value* value, Value* amount) {
    return b.emit(Opcode::Shuffle, value->type, {b.uint32(~uint32_t{0}), value, amount},
                  Attributes::of(kind));
  };
  const auto zero_unless = [&](Value* condition, Value* value) {
    return b.select(condition, value, 0);
  };
  const auto from_partner = [&](Value* value, Value* mask) {
    return zero_unless(b.lt(b.bit_xor(lane, mask), lanes), shuffle(ShuffleMode::Xor, value, mask));
  };
  Value* amount = b.bit_and(operand, warp_size - 1);
  Value* source = shuffle_source(b, mode, lane, operand);

  if (is_common && mode == ShuffleMode::Xor) return from_partner(gradient, amount);
  if (is_common && mode != ShuffleMode::Index) {
    const bool is_up = mode == ShuffleMode::Up;
    Value* reader = is_up ? b.add(lane, amount) : b.sub(lane, amount);
    Value* is_read = b.bit_and(b.ne(amount, 0), b.bit_and(b.le(0, reader), b.lt(reader, lanes)));
    Value* theirs = shuffle(is_up ? ShuffleMode::Down : ShuffleMode::Up, gradient, amount);
    return b.add(zero_unless(b.eq(source, lane), gradient), zero_unless(is_read, theirs));
  }
  if (is_common && lanes->is_constant()) {
    for (int mask = warp_size / 2; mask > 0; mask /= 2)
      gradient = b.add(gradient, from_partner(gradient, b.constant(DType::Int32, mask)));
    return zero_unless(b.eq(source, lane), gradient);
  }
  const auto goes_on = [&](const Values& state) {
    return b.lt(state.back(), b.convert(lanes, DType::Int64));
  };
  const auto ask_next_lane = [&](const Values& state) {
    Value* reader = b.convert(state.back(), DType::Int32);
    Value* is_read = b.eq(shuffle(ShuffleMode::Index, source, reader), lane);
    return Values{
        b.add(state[0], zero_unless(is_read, shuffle(ShuffleMode::Index, gradient, reader)))};
  };
  return emit_while(b, {b.constant(gradient->type, 0)}, goes_on, ask_next_lane,
                    Hint::KeepRolled)[0];
}

} // namespace ws::derive
