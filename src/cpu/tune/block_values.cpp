#include "cpu/tune/block_values.h"

#include "analysis/loops.h"

#include <algorithm>

namespace ws::cpu {

using namespace ir;

namespace {

// Operands within these cannot make a sum or a product overflow.
constexpr Int128 max_term = Int128{1} << 61;
constexpr Int128 max_factor = Int128{1} << 31;

Int128 magnitude(const Bounds& bounds) {
  return std::max<Int128>({-bounds.low->range.low, bounds.high->range.high, 1});
}

} // namespace

BlockValues::BlockValues(const Function& source, Builder& builder, const Values& parameters,
                         const std::set<int64_t>& uniform_slots)
    : b_(builder), uniform_slots_(uniform_slots), known_(source.value_count()) {
  for (size_t at = 0; at < parameters.size(); ++at)
    set_uniform(source.parameters()[at], parameters[at]);
}

Value* BlockValues::uniform(const Value* value) const {
  if (!value->type.is_integral()) return nullptr;
  return value->is_constant() ? b_.constant(value->type, value->integer())
                              : known_[value->id].uniform;
}

std::optional<Bounds> BlockValues::bounds(const Value* value) const {
  Value* same = uniform(value);
  if (!same) return known_[value->id].bounds;
  Value* wide = b_.convert(same, DType::Int64);
  return Bounds{wide, wide, is_signed(same->type.dtype) ? b_.boolean(true) : b_.le(0, wide)};
}

void BlockValues::visit(const Op& op) {
  const bool is_restored = op.opcode == Opcode::Restore && uniform_slots_.contains(op.imm());
  if ((!op.is_pure() && !is_restored) || !op.result()->type.is_integral()) return;
  if (op.opcode == Opcode::Assume) return set_same(op.result(), op.operands[0]);
  Known& known = known_[op.result()->id];
  known.moves = is_restored || op.opcode == Opcode::BlockIdx ||
                (!analysis::wraps_round(op) &&
                 std::ranges::any_of(op.operands, [&](const Value* x) { return moves(x); }));
  known.uniform = recomputed(op);
  if (known.uniform || op.result()->type.is_bool()) return;
  known.bounds = bounds_of_result(op);
  const DType dtype = op.result()->type.dtype;
  if (known.bounds)
    known.bounds->holds =
        within(*known.bounds, min_of(dtype), std::min(max_of(dtype), max_of(DType::Int64)));
}

void BlockValues::finish(const Op& op) {
  if (op.opcode != Opcode::If || op.enclosing()->opcode != Opcode::Loop) return;
  const std::optional<analysis::CountedLoop> loop = analysis::CountedLoop::of(*op.enclosing());
  if (!loop || loop->test != &op || !is_signed(loop->counter->type.dtype)) return;
  Values given{uniform(loop->start), uniform(loop->stop), uniform(loop->step)};
  if (std::ranges::count(given, nullptr) > 0) return;
  for (Value*& value : given) value = b_.convert(value, DType::Int64);
  const auto [start, stop, step] = std::array{given[0], given[1], given[2]};
  const Int128 half = max_of(loop->counter->type.dtype) / 2;
  Value* last = b_.sub(stop, 1);
  if (std::ranges::all_of(given, &Value::is_constant))
    last = b_.sub(last, b_.floor_mod(b_.sub(last, start), step));
  Value* holds = within({step, step, b_.boolean(true)}, 1, half);
  known_[loop->counter->id].bounds = {start, last, within({stop, stop, holds}, -half, half)};
}

Value* BlockValues::recomputed(const Op& op) const {
  if (op.has(trait::names_thread)) return nullptr;
  Values operands;
  for (const Value* operand : op.operands)
    if (!operands.emplace_back(uniform(operand))) return nullptr;
  return b_.emit(op.opcode, op.result()->type, std::move(operands), op.attributes);
}

Value* BlockValues::within(const Bounds& bounds, Int128 low, Int128 high) const {
  Value* is_above = b_.le(low, bounds.low);
  return b_.bit_and(bounds.holds, b_.bit_and(is_above, b_.le(bounds.high, high)));
}

std::optional<Bounds> BlockValues::bounds_of_result(const Op& op) const {
  const auto from_zero = [&](Value* count, Value* holds) {
    return Bounds{b_.int64(0), b_.sub(b_.convert(count, DType::Int64), 1), holds};
  };
  if (op.opcode == Opcode::ThreadIdx)
    return from_zero(b_.emit(Opcode::BlockDim, DType::Int32, {}, op.attributes), b_.boolean(true));
  if (op.opcode == Opcode::GangIndex || op.opcode == Opcode::GangLane)
    return from_zero(b_.int64(op.imm()), b_.boolean(true));
  if (op.opcode == Opcode::Convert) return bounds(op.operands[0]);

  const size_t count = op.operands.size();
  const std::optional<Bounds> y = count >= 2 ? bounds(op.operands.back()) : std::nullopt;
  if (!y) return std::nullopt;
  if (op.opcode == Opcode::FloorMod) return from_zero(y->high, within(*y, 1, max_term));
  if (op.opcode == Opcode::And) return Bounds{b_.int64(0), y->high, within(*y, 0, max_term)};
  const std::optional<Bounds> x = bounds(op.operands[count - 2]);
  return x ? combined(op.opcode, *x, *y) : std::nullopt;
}

std::optional<Bounds> BlockValues::combined(Opcode opcode, const Bounds& x, const Bounds& y) const {
  const auto limited = [&](Int128 x_limit, Int128 y_limit) {
    Value* x_holds = within(x, -x_limit, x_limit);
    return b_.bit_and(x_holds, within(y, -y_limit, y_limit));
  };
  const auto each_end = [&](Value* holds) {
    return Bounds{b_.binary(opcode, x.low, y.low), b_.binary(opcode, x.high, y.high), holds};
  };
  switch (opcode) {
  case Opcode::Min:
  case Opcode::Max: return each_end(b_.bit_and(x.holds, y.holds));
  case Opcode::Select:
    return Bounds{b_.min(x.low, y.low), b_.max(x.high, y.high), b_.bit_and(x.holds, y.holds)};
  case Opcode::Add: return each_end(limited(max_term, max_term));
  case Opcode::Sub:
    return Bounds{b_.sub(x.low, y.high), b_.sub(x.high, y.low), limited(max_term, max_term)};
  default: break;
  }
  if (y.low != y.high)
    return opcode == Opcode::Mul && x.low == x.high ? combined(opcode, y, x) : std::nullopt;
  switch (opcode) {
  case Opcode::Mul: {
    const Int128 y_limit = std::min(magnitude(y), max_factor);
    const Bounds ends = each_end(limited(max_term / y_limit, y_limit));
    if (y.low->range.low >= 0) return ends;
    return Bounds{b_.min(ends.low, ends.high), b_.max(ends.low, ends.high), ends.holds};
  }
  case Opcode::Shl: return each_end(b_.bit_and(within(x, 0, max_factor), within(y, 0, 30)));
  case Opcode::Shr: return each_end(b_.bit_and(x.holds, within(y, 0, 63)));
  case Opcode::FloorDiv: return each_end(b_.bit_and(x.holds, within(y, 1, max_term)));
  default: return std::nullopt;
  }
}

} // namespace ws::cpu
