#include "cpu/rows/stretch_limit.h"

#include "cpu/rows/positions.h"

#include <utility>

namespace ws::cpu {
namespace {

using namespace ir;

/// Lines within this of zero can be subtracted, and followed through a stretch, in an int64.
constexpr Int128 moderate = Int128{1} << 61;

} // namespace

StretchLimit::StretchLimit(Builder& builder)
    : b_(builder), limit_(builder, builder.constant(DType::UInt64, max_stretch)) {}

Value* StretchLimit::get() {
  settle();
  return b_.convert(b_.assume(limit_.get(), 0, max_stretch), DType::Int32);
}

Value* StretchLimit::combine(Opcode opcode, Values all) {
  for (size_t at = 0; at + 1 < all.size(); at += 2)
    all.push_back(b_.binary(opcode, all[at], all[at + 1]));
  return all.back();
}

void StretchLimit::settle() {
  for (const int threads : {0, 1})
    if (!conditions_.at(threads).empty())
      cut(b_.select(combine(Opcode::And, std::exchange(conditions_.at(threads), {})),
                    b_.constant(DType::UInt64, max_stretch), threads));
  if (!cuts_.empty()) {
    Value* least = combine(Opcode::Min, std::exchange(cuts_, {}));
    limit_.set(b_.min(limit_.get(), least));
  }
  seen_.clear();
}

void StretchLimit::cut(Value* threads) {
  if (threads->range.low < max_stretch && seen_.emplace(threads, -1).second)
    cuts_.push_back(threads);
}

void StretchLimit::require(Value* condition, int64_t threads) {
  if (!condition->is(1) && seen_.emplace(condition, threads).second)
    conditions_.at(threads).push_back(condition);
}

/// For a line that starts at zero or above.
Value* StretchLimit::threads_until_negative(Line line) {
  if (line.step >= 0) return b_.constant(DType::UInt64, max_stretch);
  return b_.add(b_.floor_div(b_.convert(line.first, DType::UInt64), -line.step), 1);
}

StretchLimit::Line StretchLimit::line_of(Value* first, int64_t step) {
  const DType dtype = first->type.dtype;
  const Int128 reach = step == 0 ? 2 * moderate : moderate;
  const Int128 low = std::max(min_of(dtype), -reach);
  const Int128 high = std::min(max_of(dtype), reach);
  Value* clamped = b_.min(b_.max(first, low), high);
  const Line line{b_.convert(clamped, DType::Int64), step};
  if (step == 0) return line;
  require(b_.eq(clamped, first), 1);
  if (step < 0 && low > -reach) cut(threads_until_negative({b_.sub(line.first, low), step}));
  if (step > 0 && high < reach) cut(threads_until_negative({b_.sub(high, line.first), -step}));
  return line;
}

void StretchLimit::keep_sign(Line line) {
  Value* if_negative = threads_until_negative({b_.sub(-1, line.first), -line.step});
  cut(b_.select(b_.lt(line.first, 0), if_negative, threads_until_negative(line)));
}

void StretchLimit::keep_order(const Op& op, Line x, Line y) {
  const Line gap{b_.sub(y.first, x.first), y.step - x.step};
  if (op.opcode != Opcode::Lt) keep_sign(gap);
  if (op.opcode != Opcode::Le) keep_sign({b_.sub(gap.first, 1), gap.step});
}

void StretchLimit::keep_period(const Op& op, Line x, Value* other) {
  Value* offset = nullptr;
  Value* period = nullptr;
  if (op.opcode == Opcode::FloorDiv || op.opcode == Opcode::FloorMod) {
    require(b_.bit_and(b_.lt(0, other), b_.le(other, std::min(moderate, other->range.high))), 1);
    period = b_.convert(other, DType::Int64);
    // In the op's own type, so that it shares the kernel's division.
    offset = b_.convert(b_.floor_mod(b_.convert(x.first, other->type.dtype), other), DType::Int64);
  } else {
    Value* bits = b_.convert(other, DType::Int64);
    if (op.opcode == Opcode::Shr) bits = b_.shl(1, bits);
    else if (op.opcode == Opcode::And && keeps_low_bits(op)) bits = b_.bit_not(bits);
    bits = b_.bit_or(bits, moderate);
    period = b_.bit_and(bits, b_.negate(bits));
    offset = b_.bit_and(x.first, b_.sub(period, 1));
  }
  cut(threads_until_negative({offset, x.step}));
  cut(threads_until_negative({b_.sub(b_.sub(period, 1), offset), -x.step}));
}

void StretchLimit::keep_decision(const Op& op, const Steps& steps, const Values& operands) {
  const auto step = [&](const Value* value) { return steps.step(value).value_or(0); };
  const auto line = [&](size_t at) { return line_of(operands[at], step(op.operands[at])); };
  switch (steps.decision(op)) {
  case Steps::Decision::None: return;
  case Steps::Decision::Widening: return void(line(0));
  case Steps::Decision::Period: return keep_period(op, line(0), operands[1]);
  case Steps::Decision::Comparison: {
    const Line x = line(0);
    return keep_order(op, x, line(1));
  }
  case Steps::Decision::Choice: {
    const bool is_first_usual = step(op.operands[1]) == step(op.result());
    return require(is_first_usual ? operands[0] : b_.bit_not(operands[0]), 1);
  }
  case Steps::Decision::Clamp: {
    const size_t usual = step(op.operands[0]) == step(op.result()) ? 0 : 1;
    const Line low = line(op.opcode == Opcode::Min ? usual : 1 - usual);
    const Line high = line(op.opcode == Opcode::Min ? 1 - usual : usual);
    if (low.step == high.step) return;
    const Line lead{b_.sub(high.first, low.first), high.step - low.step};
    return cut(b_.select(b_.lt(lead.first, 0), 1, threads_until_negative(lead)));
  }
  }
}

void StretchLimit::keep_in_bounds(Value* index, int64_t step, Value* extent) {
  require(b_.is_index_below(index, extent), 0);
  Value* first = b_.convert(index, DType::Int64);
  cut(threads_until_negative({first, step}));
  cut(threads_until_negative({b_.sub(b_.sub(extent, 1), first), -step}));
}

} // namespace ws::cpu
