// Python's integers are typed as int64, each of which takes a GPU two registers and several
// instructions. This keeps only the low half of those that need no more:
//
//   for k in range(n):            =>    k is an int32, since n is at most 2^28
//       out[k] = a[k] * 3 + k           the sum too, since `out` is of int32
//       if 0 <= int(x) < 256            int32(x), which saturates and so compares alike
//
// A value needs no more if its range fits 32 bits, or if nothing looks at its upper half. The low
// half of a sum, a product or a bitwise op follows from the low halves of its operands. Any other
// op is narrowed only if its operands fit. So no result changes.

#include "gpu/tune/narrow_integers.h"

#include "analysis/steering.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::gpu {
namespace {

using namespace ir;

constexpr int max_clamps = 4;

bool is_long(const Value* value) { return value->type.is_integral() && value->type.bytes() == 8; }
bool fits_int32(const Value* value) { return value->range.fits(DType::Int32); }
bool fits_uint32(const Value* value) { return value->range.fits(DType::UInt32); }

/// Whether the nearest int32 to it is as easy to compute as it is itself.
bool can_saturate(const Value* value, int depth = max_clamps) {
  if (fits_int32(value)) return true;
  const Op* op = depth > 0 && value->type == DType::Int64 ? value->op : nullptr;
  if (!op) return false;
  if (op->opcode == Opcode::Convert) return op->operands[0]->type.is_float();
  if (op->opcode == Opcode::Assume) return can_saturate(op->operands[0], depth - 1);
  return (op->opcode == Opcode::Min || op->opcode == Opcode::Max) &&
         can_saturate(op->operands[0], depth - 1) && can_saturate(op->operands[1], depth - 1);
}

/// How an op can do without the upper halves of its operands.
enum class Way : uint8_t { None, LowHalves, Signed, Unsigned, Saturated };

Way way_if_small(const Op& op) {
  const Value* result = op.result();
  if (std::ranges::all_of(op.operands, fits_int32) && fits_int32(result)) return Way::Signed;
  return std::ranges::all_of(op.operands, fits_uint32) ? Way::Unsigned : Way::None;
}

Way way_of(const Op& op) {
  if (!op.is_pure() || op.operands.empty()) return Way::None;
  const Value* first = op.operands[0];
  const Value* last = op.operands.back();
  const auto saturates = [](const Value* value) { return can_saturate(value); };
  const auto is_inside = [](const Value* value) {
    return value->range.within(min_of(DType::Int32) + 1, max_of(DType::Int32) - 1);
  };
  if (op.opcode == Opcode::Convert) {
    const Type to = op.result()->type;
    return first->type.is_integral() && to.is_integral() && (is_long(first) || is_long(op.result()))
               ? Way::LowHalves
               : Way::None;
  }
  if (!is_long(last)) return Way::None;
  switch (op.opcode) {
  // flatten_indices has chosen the width of such a product.
  case Opcode::Mul: return op.imm<Wrapping>() == Wrapping::Never ? Way::None : Way::LowHalves;
  case Opcode::Add:
  case Opcode::Sub:
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Select: return Way::LowHalves;
  case Opcode::Assume:
    return fits_int32(op.result()) && can_saturate(first) ? Way::Saturated : Way::LowHalves;
  case Opcode::Shl: return last->range.within(0, 63) ? Way::LowHalves : Way::None;
  case Opcode::Shr:
  case Opcode::FloorDiv:
  case Opcode::FloorMod: return way_if_small(op);
  case Opcode::Min:
  case Opcode::Max:
    return fits_int32(op.result()) && std::ranges::all_of(op.operands, saturates)
               ? Way::Saturated
               : way_if_small(op);
  case Opcode::Eq:
  case Opcode::Ne:
  case Opcode::Lt:
  case Opcode::Le:
    return std::ranges::any_of(op.operands, is_inside) &&
                   std::ranges::all_of(op.operands, saturates)
               ? Way::Saturated
               : way_if_small(op);
  default: return Way::None;
  }
}

/// For each value, by id: whether only its low half is kept.
std::vector<bool> choose_halved(const Function& kernel) {
  std::vector<bool> is_halved(kernel.value_count());
  Values needed_whole;
  walk(kernel.root(), [&](const Op& op) {
    if (!op.parent) return;
    const bool hands_over = op.opcode == Opcode::Loop || op.opcode == Opcode::Repeat ||
                            (op.target && op.target->parent);
    const bool takes_halves = way_of(op) != Way::None;
    if (takes_halves || op.is_structured())
      for (const Value* result : op.results) is_halved[result->id] = is_long(result);
    if (op.opcode == Opcode::Loop)
      for (const Value* parameter : op.body().parameters)
        is_halved[parameter->id] = is_long(parameter);
    if (!takes_halves && !hands_over)
      needed_whole.insert(needed_whole.end(), op.operands.begin(), op.operands.end());
  });
  while (!needed_whole.empty()) {
    const Value* value = needed_whole.back();
    needed_whole.pop_back();
    if (!is_halved[value->id] || fits_int32(value) || fits_uint32(value)) continue;
    is_halved[value->id] = false;
    std::ranges::copy(analysis::sources_of(value), std::back_inserter(needed_whole));
  }
  return is_halved;
}

/// A halved value is bound to its int32.
class Narrower final : public Rewriter {
public:
  Narrower(const Function& source, Builder& builder)
      : Rewriter(source, builder), is_halved_(choose_halved(source)) {}

  Value* lookup(const Value* value) override {
    Value* held = Rewriter::lookup(value);
    if (!is_halved_[value->id]) return held;
    return b.convert(fits_int32(value) ? held : b.convert(held, DType::UInt32), value->type.dtype);
  }

private:
  void rewrite(const Op& op) override {
    if (op.is_structured()) return rewrite_structured(op);
    if (op.opcode == Opcode::Repeat) return b.repeat(handed_to(op.parent->parameters, op.operands));
    if (op.opcode == Opcode::Exit)
      return b.exit(*replacement(*op.target), handed_to(op.target->results, op.operands));
    const Way way = way_of(op);
    if (way == Way::None || (is_long(op.result()) && !is_halved_[op.result()->id])) return copy(op);
    has_changed |= op.opcode != Opcode::Convert && op.opcode != Opcode::Assume;
    Value* result = narrowed(op, way);
    if (is_long(op.result())) bind_half(op.result(), b.convert(result, DType::Int32));
    else bind(op.result(), b.convert(result, op.result()->type.dtype));
  }

  Value* narrowed(const Op& op, Way way) {
    const auto operand = [&](size_t at) {
      if (way == Way::Saturated) return saturated(op.operands[at]);
      return b.convert(low_half(op.operands[at]),
                       way == Way::Unsigned ? DType::UInt32 : DType::Int32);
    };
    if (op.opcode == Opcode::Convert || op.opcode == Opcode::Assume) return operand(0);
    Value* second = operand(1);
    if (op.opcode == Opcode::Select) return b.select(lookup(op.operands[0]), second, operand(2));
    return b.binary(op.opcode, operand(0), second);
  }

  Value* low_half(const Value* value) { return b.convert(Rewriter::lookup(value), DType::Int32); }

  Value* saturated(const Value* value) {
    if (fits_int32(value)) return low_half(value);
    const Op& op = *value->op;
    if (op.opcode == Opcode::Convert) return b.convert(lookup(op.operands[0]), DType::Int32);
    Value* first = saturated(op.operands[0]);
    return op.opcode == Opcode::Assume ? first
                                       : b.binary(op.opcode, first, saturated(op.operands[1]));
  }

  void bind_half(const Value* value, Value* half) {
    bind(value, fits_int32(value) ? b.assume(half, value->range.low, value->range.high) : half);
  }

  Values handed_to(const Values& receivers, const Values& given) {
    Values all;
    for (size_t at = 0; at < given.size(); ++at)
      all.push_back(is_halved_[receivers[at]->id] ? low_half(given[at]) : lookup(given[at]));
    return all;
  }

  void rewrite_structured(const Op& op) {
    Op* twin = replacement(op) =
        b.open(op.opcode,
               op.opcode == Opcode::Loop ? handed_to(op.body().parameters, op.operands)
                                         : lookup_all(op.operands),
               op.imm<Hint>());
    for (size_t at = 0; at < op.regions.size(); ++at) {
      bind_all(op.regions[at]->parameters, twin->regions[at]->parameters);
      b.inside(*twin->regions[at], [&] { rewrite_ops(*op.regions[at]); });
    }
    b.close(*twin);
    bind_all(op.results, twin->results);
  }

  std::vector<bool> is_halved_;
};

} // namespace

FunctionPtr narrow_integers(const Function& kernel) {
  return rewritten_if_changed<Narrower>(kernel);
}

} // namespace ws::gpu
