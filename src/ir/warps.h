// How threads form warps, spelled in IR.
#pragma once

#include "ir/builder.h"
#include "types/launch_shape.h"

namespace ws::ir {

/// The thread's int32 number within its block, x varying fastest.
inline Value* linear_thread(Builder& b) {
  Value* number = b.constant(DType::Int32, 0);
  for (int axis = 2; axis >= 0; --axis) {
    number = b.mul(number, b.emit(Opcode::BlockDim, DType::Int32, {}, {.imm = axis}));
    number = b.add(number, b.emit(Opcode::ThreadIdx, DType::Int32, {}, {.imm = axis}));
  }
  return b.assume(number, 0, max_block_threads - 1);
}

/// The int32 number of threads in the block.
inline Value* block_threads(Builder& b) {
  Value* count = b.constant(DType::Int32, 1);
  for (const int axis : {0, 1, 2})
    count = b.mul(count, b.emit(Opcode::BlockDim, DType::Int32, {}, {.imm = axis}));
  return b.assume(count, 1, max_block_threads);
}

/// Lanes exchange 32 or 64 bits.
inline Value* whole_words(Builder& b, Value* value) {
  if (bits_of(value->type.dtype) >= 32) return value;
  return b.convert(value, value->type.is_float() ? DType::Float32 : DType::Int32);
}

inline Value* lane_in_warp(Builder& b) { return b.bit_and(linear_thread(b), warp_size - 1); }

inline bool is_warp_call(const Op& op) { return op.has(trait::waits_for_warp); }

/// Whether the thread stops here and lets the rest of its block run, as at a barrier.
inline bool suspends(const Op& op) { return op.has(trait::waits_for_block | trait::yields); }

/// The mask of the int32 lanes for which `test` holds, made in a loop.
inline Value* lanes_where(Builder& b, const std::function<Value*(Value*)>& test) {
  const auto add_lane = [&](Op& loop, const Values& state) {
    b.exit_if(b.eq(state[0], warp_size), loop, {state[1]});
    Value* lane = b.assume(state[0], 0, warp_size - 1);
    Value* bit = b.convert(test(lane), DType::UInt32);
    return Values{b.add(lane, 1), b.bit_or(state[1], b.shl(bit, b.convert(lane, DType::UInt32)))};
  };
  return b.loop({b.constant(DType::Int32, 0), b.uint32(0)}, add_lane, Hint::KeepRolled)[0];
}

/// The lane whose value a shuffle gives to `lane`. Only the operand's low five bits count.
inline Value* shuffle_source(Builder& b, ShuffleMode mode, Value* lane, Value* operand) {
  Value* amount = b.bit_and(operand, warp_size - 1);
  if (mode == ShuffleMode::Index) return amount;
  if (mode == ShuffleMode::Xor) return b.bit_xor(lane, amount);
  Value* other = mode == ShuffleMode::Up ? b.sub(lane, amount) : b.add(lane, amount);
  return b.select(b.lt(b.convert(other, DType::UInt32), warp_size), other, lane);
}

} // namespace ws::ir
