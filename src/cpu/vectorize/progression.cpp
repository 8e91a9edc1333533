#include "cpu/vectorize/progression.h"

namespace ws::cpu {
namespace {

using namespace ir;
using Found = std::optional<Progression>;

constexpr int max_visited_ops = 24;

Value* is_within(Builder& b, Value* value, Int128 low, Int128 high) {
  Value* is_above = b.le(low, value);
  return b.bit_and(is_above, b.le(value, high));
}

class ProgressionFinder {
public:
  ProgressionFinder(const Gang& gang, LaneSpan span) : gang_(gang), b_(gang.b), span_(span) {}

  Found find(const Value* value) {
    if (const analysis::Shape shape = gang_.shape(value); !shape.is_varying)
      return Progression{gang_.per_lane(value)(b_.uint32(span_.first)), b_.int64(shape.stride),
                         b_.boolean(true)};
    const Op* op = value->op;
    if (!op || !op->is_pure() || !is_integer(value->type.dtype) || --budget_ < 0)
      return std::nullopt;
    if (op->opcode == Opcode::Assume) return find(op->operands[0]);
    if (op->opcode == Opcode::Convert) return converted(op->operands[0], value->type.dtype);

    const size_t count = op->operands.size();
    const Found x = count >= 2 ? find(op->operands[count - 2]) : std::nullopt;
    const Found y = x ? find(op->operands[count - 1]) : std::nullopt;
    if (!x || !y) return std::nullopt;
    Found result = combine(*op, *x, *y);
    if (result) result->holds = b_.bit_and(result->holds, b_.bit_and(x->holds, y->holds));
    return result;
  }

private:
  Found converted(const Value* from, DType to) {
    const Found x = is_integer(from->type.dtype) ? find(from) : std::nullopt;
    if (!x) return std::nullopt;
    const bool widens = bits_of(to) > bits_of(from->type.dtype);
    Value* holds = widens ? endpoints(b_, *x, span_).holds : x->holds;
    return Progression{b_.convert(x->first, to), x->step, holds};
  }

  Found combine(const Op& op, const Progression& x, const Progression& y) {
    const auto with_step = [&](Value* step) {
      return Progression{b_.emit(op.opcode, op.result()->type, {x.first, y.first}), step,
                         b_.boolean(true)};
    };
    if (op.opcode == Opcode::Select) return selected(op.operands[0], x, y);
    if (x.step->is(0) && y.step->is(0)) return with_step(x.step);
    switch (op.opcode) {
    case Opcode::Add:
    case Opcode::Offset: return with_step(b_.add(x.step, y.step));
    case Opcode::Sub: return with_step(b_.sub(x.step, y.step));
    case Opcode::Mul:
      if (y.step->is(0)) return with_step(b_.mul(x.step, b_.convert(y.first, DType::Int64)));
      if (x.step->is(0)) return with_step(b_.mul(y.step, b_.convert(x.first, DType::Int64)));
      return std::nullopt;
    case Opcode::Min:
    case Opcode::Max: return clamped(op.opcode, x, y);
    default: break;
    }
    Value* period = y.step->is(0) ? period_of(op.opcode, y.first) : nullptr;
    if (!period || spans_several_periods(x, period)) return std::nullopt;
    const bool is_quotient = op.opcode == Opcode::FloorDiv || op.opcode == Opcode::Shr;
    Progression result = with_step(is_quotient ? b_.int64(0) : x.step);
    result.holds = stays_in_one_period(x, period);
    return result;
  }

  /// The int64 divisor of a division or a remainder, however it is spelled.
  Value* period_of(Opcode opcode, Value* operand) {
    if (opcode == Opcode::FloorDiv || opcode == Opcode::FloorMod)
      return b_.convert(operand, DType::Int64);
    if (!operand->is_constant()) return nullptr;
    const Int128 number = operand->integer();
    if (opcode == Opcode::Shr && operand->range.within(0, 62)) return b_.int64(Int128{1} << number);
    const bool keeps_low_bits = opcode == Opcode::And && number > 0 && (number & (number + 1)) == 0;
    return keeps_low_bits ? b_.int64(number + 1) : nullptr;
  }

  bool spans_several_periods(const Progression& x, const Value* period) const {
    if (!x.step->is_constant()) return false;
    const Int128 travel = x.step->integer() * (span_.count - 1);
    return std::max(travel, -travel) >= period->range.high;
  }

  Value* stays_in_one_period(const Progression& x, Value* period) {
    const Endpoints ends = endpoints(b_, x, span_);
    Value* last = b_.add(b_.floor_mod(ends.first, period), b_.mul(x.step, span_.count - 1));
    Value* holds = b_.bit_and(ends.holds, b_.lt(0, period));
    return b_.bit_and(holds, b_.is_index_below(last, period));
  }

  /// One of two, given the tests that each is taken by the whole span. Against a uniform value only
  /// the other is worth the fast path, and its step then stays constant.
  Progression either(Value* takes_x, const Progression& x, Value* takes_y, const Progression& y) {
    if (x.step == y.step)
      return {b_.select(takes_x, x.first, y.first), x.step, b_.bit_or(takes_x, takes_y)};
    return x.step->is(0) ? Progression{y.first, y.step, takes_y}
                         : Progression{x.first, x.step, takes_x};
  }

  Progression selected(const Value* condition, const Progression& x, const Progression& y) {
    Value* active = b_.bit_and(gang_.mask, ((int64_t{1} << span_.count) - 1) << span_.first);
    Value* taken = b_.bit_and(gang_.bits(condition), active);
    Value* by_all = b_.eq(taken, active);
    return either(by_all, x, b_.eq(taken, 0), y);
  }

  Progression clamped(Opcode opcode, const Progression& x, const Progression& y) {
    const Endpoints xs = endpoints(b_, x, span_);
    const Endpoints ys = endpoints(b_, y, span_);
    const auto wins = [&](const Endpoints& a, const Endpoints& other) {
      Value* at_first =
          opcode == Opcode::Min ? b_.le(a.first, other.first) : b_.le(other.first, a.first);
      return b_.bit_and(at_first, opcode == Opcode::Min ? b_.le(a.last, other.last)
                                                        : b_.le(other.last, a.last));
    };
    Value* x_wins = wins(xs, ys);
    Progression result = either(x_wins, x, wins(ys, xs), y);
    result.holds = b_.bit_and(result.holds, b_.bit_and(xs.holds, ys.holds));
    return result;
  }

  const Gang& gang_;
  Builder& b_;
  LaneSpan span_;
  int budget_ = max_visited_ops;
};

} // namespace

std::optional<Progression> find_progression(const Gang& gang, const Value* value, LaneSpan span) {
  const Found found = ProgressionFinder(gang, span).find(value);
  return found && !found->holds->is(0) ? found : std::nullopt;
}

Value* is_moderate_step(Builder& b, Value* step) {
  constexpr Int128 limit = Int128{1} << 48;
  return is_within(b, step, -limit, limit);
}

Endpoints endpoints(Builder& b, const Progression& progression, LaneSpan span) {
  constexpr Int128 limit = Int128{1} << 62;
  const DType dtype = progression.first->type.dtype;
  Value* first = b.convert(progression.first, DType::Int64);
  Value* last = b.add(first, b.mul(progression.step, span.count - 1));
  Value* holds = b.bit_and(progression.holds, is_moderate_step(b, progression.step));
  for (Value* end : {first, last})
    holds = b.bit_and(
        holds, is_within(b, end, std::max(min_of(dtype), -limit), std::min(max_of(dtype), limit)));
  return {first, last, holds};
}

} // namespace ws::cpu
