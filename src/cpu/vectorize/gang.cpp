#include "cpu/vectorize/gang.h"

#include <algorithm>

namespace ws::cpu {

using namespace ir;

namespace {

constexpr int max_recomputed_ops = 12;
constexpr int max_unrolled_lanes = 8;

} // namespace

Gang::Gang(const Function& source, Rewriter& values, Builder& builder, const GangLayout& layout,
           const analysis::Uniformity& uniformity, VectorUnit unit)
    : b(builder), layout(layout), lanes(layout.lanes), unit(unit), values_(values),
      uniformity_(uniformity), uses_(count_uses(source)) {}

Value* Gang::lowest_lane(Value* bits) const {
  return b.assume(b.emit(Opcode::TrailingZeros, DType::UInt32, {bits}), 0, lanes - 1);
}

Value* Gang::vector(const Value* value) const {
  const analysis::Shape given = shape(value);
  if (given.is_varying) return value->type.is_bool() ? unpack(held(value), lanes) : held(value);
  Value* bases = b.splat(held(value), lanes);
  if (given.is_uniform()) return bases;
  const Type step_type = value->type.is_pointer ? DType::Int64 : value->type;
  Value* steps = b.mul(b.emit(Opcode::Iota, step_type.with_lanes(lanes)), given.stride);
  return value->type.is_pointer ? b.offset(bases, steps) : b.add(bases, steps);
}

Value* Gang::vector_as(const Value* value, DType dtype, int depth) const {
  const Type type = Type(dtype).with_lanes(lanes);
  if (const analysis::Shape given = shape(value); !given.is_varying) {
    Value* bases = b.splat(b.convert(held(value), dtype), lanes);
    return b.add(bases, b.mul(b.emit(Opcode::Iota, type), given.stride));
  }
  const Op* op = value->op;
  if (op && op->opcode == Opcode::Assume) return vector_as(op->operands[0], dtype, depth);
  // What is not held in narrow lanes already is worked out again in those.
  if (!op || depth == 0 || !works_on_low_bits(*op) || op->opcode == Opcode::Select ||
      defined_by(held(value), Opcode::Convert) || bits_of(dtype) >= bits_of(value->type.dtype) ||
      bits_of(dtype) < 32)
    return b.convert(vector(value), dtype);
  Value* first = vector_as(op->operands[0], dtype, depth - 1);
  return b.binary(op->opcode, first, vector_as(op->operands[1], dtype, depth - 1));
}

Value* Gang::bits(const Value* value) const {
  return shape(value).is_varying ? held(value) : b.select(held(value), full_mask(), 0);
}

Value* Gang::held_as(const Value* value, analysis::Shape shape) const {
  if (!shape.is_varying) return held(value);
  return value->type.is_bool() ? bits(value) : vector(value);
}

Type Gang::held_type(Type type, analysis::Shape shape) const {
  if (!shape.is_varying) return type;
  return type.is_bool() ? DType::UInt32 : type.with_lanes(lanes);
}

Value* Gang::hold(Value* vector) const {
  return vector->type.is_bool() ? b.emit(Opcode::Pack, DType::UInt32, {vector}) : vector;
}

Value* Gang::unpack(Value* bits, int count) const {
  return b.emit(Opcode::Unpack, Type(DType::Bool).with_lanes(count), {bits});
}

Value* Gang::blend(Type type, Value* bits, Value* chosen, Value* other) const {
  if (!type.is_bool()) return b.select(unpack(bits, lanes), chosen, other);
  Value* kept = b.bit_and(other, b.bit_xor(bits, full_mask()));
  return b.bit_or(b.bit_and(chosen, bits), kept);
}

Value* Gang::permute(Value* vector, int count, const std::function<int(int)>& pattern,
                     Value* next) const {
  Attributes attributes;
  for (int lane = 0; lane < count; ++lane) attributes.pattern.push_back(pattern(lane));
  return b.emit(Opcode::Permute, vector->type.with_lanes(count), {vector, next ? next : vector},
                std::move(attributes));
}

Value* Gang::join(Values parts) const {
  for (size_t at = 0; at + 1 < parts.size(); at += 2)
    parts.push_back(permute(parts[at], 2 * parts[at]->type.lanes, std::identity{}, parts[at + 1]));
  return parts.back();
}

Value* Gang::in_one_register(Opcode opcode, Value* vector) const {
  while (vector->type.bytes() > unit.register_bytes) {
    const int half = vector->type.lanes / 2;
    Value* low = permute(vector, half, std::identity{});
    vector = b.binary(opcode, low, permute(vector, half, [&](int lane) { return half + lane; }));
  }
  return vector;
}

int Gang::lanes_per_register(Type element) const {
  const int64_t bytes = element.bytes() < 4 ? 16 : unit.register_bytes;
  return static_cast<int>(std::min<int64_t>(lanes, bytes / element.bytes()));
}

Value* Gang::take_buffer() const {
  if (buffers_taken_ == buffers_.size())
    buffers_.push_back(
        std::make_shared<Allocation>(Allocation{Allocation::Space::Stack, sizeof(int64_t), lanes}));
  return b.address(buffers_[buffers_taken_++]);
}

Value* Gang::buffer_element(Value* buffer, Type element, Value* lane) const {
  return b.offset(buffer, b.mul(b.convert(lane, DType::Int64), element.bytes()));
}

Gang::PerLane Gang::per_lane(const Value* value) const {
  if (!shape(value).is_varying) return stepped(value);
  if (value->type.is_bool())
    return [this, value](Value* lane) { return b.ne(b.bit_and(b.shr(held(value), lane), 1), 0); };

  // A loaded index is put in memory as it is, and widened lane by lane.
  const Op* conversion = defined_by(value, Opcode::Convert);
  int budget = max_recomputed_ops;
  if ((conversion && value->type.is_integral() && conversion->operands[0]->type.is_integral()) ||
      is_cheaper_to_recompute(value, budget))
    return recomputed(*value->op);
  if (value->type != DType::Int64 || !value->range.fits(DType::Int32)) return spill(held(value));
  return [this, narrow = spill(vector_as(value, DType::Int32))](Value* lane) {
    return b.convert(narrow(lane), DType::Int64);
  };
}

Gang::PerLane Gang::spill(Value* vector) const {
  const Type type = vector->type.scalar();
  Value* buffer = take_buffer();
  b.store(buffer, vector);
  return [this, buffer, type](Value* lane) {
    return b.load(type, buffer_element(buffer, type, lane));
  };
}

Gang::PerLane Gang::stepped(const Value* value) const {
  return [this, value, stride = shape(value).stride](Value* lane) {
    if (stride == 0) return held(value);
    if (value->type.is_pointer)
      return b.offset(held(value), b.mul(b.convert(lane, DType::Int64), stride));
    return b.add(held(value), b.mul(b.convert(lane, value->type.dtype), stride));
  };
}

Gang::PerLane Gang::recomputed(const Op& op) const {
  std::vector<PerLane> operands;
  operands.reserve(op.operands.size());
  for (const Value* operand : op.operands) operands.push_back(per_lane(operand));
  return [this, &op, operands](Value* lane) {
    Values scalars;
    for (const PerLane& operand : operands) scalars.push_back(operand(lane));
    return b.emit(op.opcode, op.result()->type, std::move(scalars), op.attributes);
  };
}

/// True of short index arithmetic on positions, whose vector form then is often never built.
bool Gang::is_cheaper_to_recompute(const Value* value, int& budget) const {
  if (!shape(value).is_varying || value->type.is_bool()) return true;
  const Op* op = value->op;
  if (!op || !op->is_pure() || op->has(trait::is_slow) || value->type.is_float() || --budget < 0)
    return false;
  return std::ranges::all_of(
      op->operands, [&](const Value* operand) { return is_cheaper_to_recompute(operand, budget); });
}

Value* Gang::for_each_lane(std::optional<Type> result, const PerLane& body, Value* bits) const {
  Value* buffer = result ? take_buffer() : nullptr;
  const auto visit = [&](Value* lane) {
    Value* value = body(lane);
    if (result) b.store(buffer_element(buffer, *result, lane), value);
  };
  const auto visit_lowest = [&](Op& loop, const Values& remaining) {
    visit(lowest_lane(remaining[0]));
    Value* rest = b.bit_and(remaining[0], b.sub(remaining[0], 1));
    b.exit_if(b.eq(rest, 0), loop);
    return Values{rest};
  };
  const int unrolled = std::min(lanes, max_unrolled_lanes);
  const auto visit_group = [&](Value* group) {
    for (int at = 0; at < unrolled; ++at) visit(b.add(b.mul(group, unrolled), at));
  };
  if (bits == full_mask()) b.count(b.uint32(0), lanes / unrolled, visit_group);
  else b.loop({bits ? bits : mask}, visit_lowest, Hint::OverLanes);
  buffers_taken_ = 0;
  return result ? b.load(result->with_lanes(lanes), buffer) : nullptr;
}

} // namespace ws::cpu
