// Warp ops within a gang that is a whole warp.

#include "cpu/vectorize/gang.h"
#include "ir/warps.h"

namespace ws::cpu {
namespace {

using namespace ir;

int moved_lane(ShuffleMode mode, int lane, int distance) {
  if (mode == ShuffleMode::Xor) return lane ^ distance;
  return (mode == ShuffleMode::Up ? lane - distance : lane + distance) & (warp_size - 1);
}

/// One fixed permutation for each set bit of `amount`, so that a constant amount leaves only one.
Value* shuffle_by_uniform(const Gang& gang, ShuffleMode mode, Value* own, Value* amount) {
  Builder& b = gang.b;
  if (mode == ShuffleMode::Index)
    return b.splat(b.emit(Opcode::Extract, own->type.scalar(), {own, amount}), warp_size);

  Value* moved = own;
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const auto pattern = [&](int lane) { return moved_lane(mode, lane, distance); };
    Value* is_set = b.ne(b.bit_and(amount, distance), 0);
    moved = b.select(is_set, gang.permute(moved, warp_size, pattern), moved);
  }
  if (mode == ShuffleMode::Xor) return moved;
  Value* has_source =
      b.binary(mode == ShuffleMode::Up ? Opcode::Shl : Opcode::Shr, gang.full_mask(), amount);
  return b.select(gang.unpack(has_source, warp_size), moved, own);
}

Value* shuffle(const Gang& gang, const Op& op) {
  Builder& b = gang.b;
  const auto mode = op.imm<ShuffleMode>();
  const Value* value = op.operands[1];
  const Value* operand = op.operands[2];
  if (gang.shape(operand).is_uniform()) {
    Value* amount = b.bit_and(b.convert(gang.held(operand), DType::UInt32), warp_size - 1);
    return shuffle_by_uniform(gang, mode, gang.vector(value), amount);
  }
  const Gang::PerLane value_in = gang.spill(gang.vector(value));
  const Gang::PerLane operand_in = gang.per_lane(operand);
  return gang.for_each_lane(value->type, [&](Value* lane) {
    Value* given = operand_in(lane);
    return value_in(shuffle_source(b, mode, b.convert(lane, DType::Int32), given));
  });
}

/// Each lane's mask of members, cut down to `lanes`.
Value* members_among(const Gang& gang, const Op& op, Value* lanes) {
  const Value* members = op.operands[0];
  if (!lanes->type.is_vector() && gang.shape(members).is_uniform())
    return gang.b.bit_and(gang.held(members), lanes);
  Value* each = lanes->type.is_vector() ? lanes : gang.b.splat(lanes, warp_size);
  return gang.b.bit_and(gang.vector(members), each);
}

Value* match(const Gang& gang, const Op& op) {
  Builder& b = gang.b;
  Value* values = gang.vector(op.operands[1]);
  const Gang::PerLane value_in = gang.spill(values);
  return members_among(gang, op, gang.for_each_lane(DType::UInt32, [&](Value* lane) {
    return b.bit_and(gang.hold(b.eq(values, b.splat(value_in(lane), warp_size))), gang.mask);
  }));
}

} // namespace

Value* vectorize_warp_op(const Gang& gang, const Op& op) {
  switch (op.opcode) {
  case Opcode::ActiveMask: return gang.mask;
  case Opcode::Ballot:
    return members_among(gang, op, gang.b.bit_and(gang.bits(op.operands[1]), gang.mask));
  case Opcode::Match: return match(gang, op);
  case Opcode::Shuffle: return shuffle(gang, op);
  // The lanes of a gang are always in step, so SyncWarp has nothing to do.
  default: return nullptr;
  }
}

} // namespace ws::cpu
