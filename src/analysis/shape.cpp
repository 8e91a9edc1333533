#include "analysis/shape.h"

#include <algorithm>
#include <bit>

namespace ws::analysis {
namespace {

using namespace ir;

constexpr int64_t max_stride = int64_t{1} << 31;
constexpr int all_zeros = 64;

Shape affine(Int128 stride, int low_zeros) {
  if (stride < -max_stride || stride > max_stride) return Shape::varying();
  return {false, static_cast<int64_t>(stride), std::min(low_zeros, all_zeros)};
}

/// If lanes differ only in their low bits, and never carry out of them: how many bits those are.
std::optional<int> lane_bits(const Value& value, Shape shape, int lanes) {
  if (shape.stride <= 0) return std::nullopt;
  const auto bits =
      static_cast<int>(std::bit_width(static_cast<uint64_t>(shape.stride * (lanes - 1))));
  if (bits > shape.low_zeros || bits >= bits_of(value.type.dtype)) return std::nullopt;
  return bits;
}

int uniform_low_zeros(const Op& op, std::span<const Shape> operands) {
  switch (op.opcode) {
  case Opcode::And: return std::max(operands[0].low_zeros, operands[1].low_zeros);
  case Opcode::Mul: return operands[0].low_zeros + operands[1].low_zeros;
  default: return 0;
  }
}

/// `x op constant`, for an affine x.
Shape with_constant(Opcode opcode, const Value& x, Shape shape, const Value& constant, int lanes) {
  const Int128 number = constant.integer();
  const int zeros = constant_shape(constant).low_zeros;
  if (opcode == Opcode::Mul) return affine(shape.stride * number, shape.low_zeros + zeros);

  const std::optional<int> bits = lane_bits(x, shape, lanes);
  if (!bits) return Shape::varying();
  const Int128 lane_mask = (Int128{1} << *bits) - 1;
  const bool is_whole_gangs = number > 0 && zeros >= *bits;
  if (opcode == Opcode::Shr && number >= *bits) return {};
  if (opcode == Opcode::FloorDiv && is_whole_gangs) return {};
  if (opcode == Opcode::FloorMod && is_whole_gangs) return affine(shape.stride, *bits);
  if (opcode == Opcode::And && (number & lane_mask) == lane_mask) return shape;
  if (opcode == Opcode::And && zeros >= *bits) return affine(0, zeros);
  return Shape::varying();
}

/// `x < limit` and `limit <= x` cannot split a gang if the limit falls between gangs.
Shape against_limit(const Value& x, Shape shape, Shape limit, int lanes) {
  const std::optional<int> bits = lane_bits(x, shape, lanes);
  return bits && limit.is_uniform() && limit.low_zeros >= *bits ? Shape{} : Shape::varying();
}

Shape converted(const Op& op, Shape shape, int lanes) {
  const Value& from = *op.operands[0];
  const Type to = op.result()->type;
  if (shape.is_uniform()) return to.is_integral() && from.type.is_integral() ? shape : Shape{};
  const bool widens = bits_of(to.dtype) > bits_of(from.type.dtype);
  if (to.is_float() || (widens && !lanes_never_wrap(from, shape, lanes))) return Shape::varying();
  return shape;
}

} // namespace

Shape join(Shape a, Shape b) {
  if (a.is_varying || b.is_varying || a.stride != b.stride) return Shape::varying();
  return affine(a.stride, std::min(a.low_zeros, b.low_zeros));
}

Shape constant_shape(const Value& constant) {
  if (!constant.type.is_integral()) return {};
  return affine(0, std::countr_zero(static_cast<uint64_t>(constant.integer())));
}

bool lanes_never_wrap(const Value& value, Shape shape, int lanes) {
  // The range is only known to hold in some active lane, which may be any of them.
  const Int128 span = Int128{std::abs(shape.stride)} * (lanes - 1);
  return lane_bits(value, shape, lanes) ||
         Range{value.range.low - span, value.range.high + span}.fits(value.type.dtype);
}

Shape result_shape(const Op& op, std::span<const Shape> operands, int lanes) {
  if (op.opcode == Opcode::GangLane) return affine(1, all_zeros);
  if (op.opcode == Opcode::Assume) return operands[0];
  if (std::ranges::any_of(operands, &Shape::is_varying)) return Shape::varying();
  if (op.opcode == Opcode::Select) return join(operands[1], operands[2]);
  if (op.opcode == Opcode::Convert) return converted(op, operands[0], lanes);

  if (op.opcode == Opcode::Add || op.opcode == Opcode::Sub || op.opcode == Opcode::Offset) {
    const int64_t step = op.opcode == Opcode::Sub ? -operands[1].stride : operands[1].stride;
    return affine(operands[0].stride + step,
                  std::min(operands[0].low_zeros, operands[1].low_zeros));
  }
  if (op.opcode == Opcode::Shl && op.operands[1]->is_constant() &&
      op.operands[1]->range.within(0, 31)) {
    const int count = static_cast<int>(op.operands[1]->integer());
    return affine(Int128{operands[0].stride} << count, operands[0].low_zeros + count);
  }
  if (std::ranges::all_of(operands, &Shape::is_uniform))
    return affine(0, uniform_low_zeros(op, operands));

  if (op.opcode == Opcode::Lt)
    return against_limit(*op.operands[0], operands[0], operands[1], lanes);
  if (op.opcode == Opcode::Le)
    return against_limit(*op.operands[1], operands[1], operands[0], lanes);
  if (operands.size() == 2 && op.operands[1]->is_constant())
    return with_constant(op.opcode, *op.operands[0], operands[0], *op.operands[1], lanes);
  return Shape::varying();
}

} // namespace ws::analysis
