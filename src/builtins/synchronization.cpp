// Barriers and warp shuffles.

#include "builtins/builtin.h"

namespace ws::builtins {
namespace {

using ir::ShuffleMode;

Value syncthreads(const Context& context, const Arguments& /*arguments*/) {
  context.b.append(ir::Opcode::Barrier, {}, ir::Attributes::of(ir::WaitKind::Block));
  return None{};
}

template <ShuffleMode mode> Value shuffle(const Context& context, const Arguments& arguments) {
  ir::Value* mask = context.as(context.integer(arguments[0], "the mask"), DType::UInt32);
  const Scalar& value = context.scalar(arguments[1], "the value to shuffle");
  ir::Value* lane = context.as(context.integer(arguments[2], "the lane"), DType::Int32);
  const DType moved = bits_of(value.type.dtype) < 32 ? DType::Int32 : value.type.dtype;
  ir::Value* result = context.b.emit(
      ir::Opcode::Shuffle, moved, {mask, context.as(value, moved), lane}, ir::Attributes::of(mode));
  return context.result(result, context.rules.shuffled(value.type), false);
}

} // namespace

void add_synchronization(BuiltinTable& table) {
  table.push_back({device_module,
                   "syncthreads",
                   {},
                   "Waits until every thread of the block has reached a barrier or has returned.",
                   syncthreads});
  table.push_back({device_module,
                   "shfl_sync",
                   {"mask", "value", "src_lane"},
                   "`value` as lane `src_lane` of the warp has it.",
                   shuffle<ShuffleMode::Index>});
  table.push_back({device_module,
                   "shfl_up_sync",
                   {"mask", "value", "delta"},
                   "`value` as the lane `delta` below has it; the caller's own if there is none.",
                   shuffle<ShuffleMode::Up>});
  table.push_back({device_module,
                   "shfl_down_sync",
                   {"mask", "value", "delta"},
                   "`value` as the lane `delta` above has it; the caller's own if there is none.",
                   shuffle<ShuffleMode::Down>});
  table.push_back({device_module,
                   "shfl_xor_sync",
                   {"mask", "value", "lane_mask"},
                   "`value` as lane `laneid ^ lane_mask` has it.",
                   shuffle<ShuffleMode::Xor>});
}

} // namespace ws::builtins
