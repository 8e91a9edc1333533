// The sum of two int32s is an int64, and so is `int(x)`, but nearly always they would fit in half
// the lanes. Where such a calculation ends in something narrow, this tests that its inputs are
// small:
//
//                                      if a and b are within 2^28 in the whole gang:
//   c[i] = max(a + 1, b - 2)     =>        the same, which now is known to fit int32 lanes
//                                      else:
//                                          the same, in int64
//
// Both arms compute what the source does, so the results cannot change.

#include "cpu/tune/try_int32.h"

#include "ir/ranges.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr Range small{-(Int128{1} << 28), (Int128{1} << 28) - 1};
constexpr int max_ops = 24;

bool is_from_float(const Value* value) {
  const Op* op = defined_by(value, Opcode::Convert);
  return op && op->operands[0]->type.is_float();
}

bool is_inside_int32(Range range) {
  return range.within(min_of(DType::Int32) + 1, max_of(DType::Int32) - 1);
}

bool is_extremum(const Op& op) { return op.opcode == Opcode::Min || op.opcode == Opcode::Max; }

bool is_comparison(const Op& op) {
  return op.is_pure() && op.result()->type.is_bool() && op.operands.size() == 2;
}

class Int32Trial final : public Rewriter {
public:
  Int32Trial(const Function& source, Builder& builder, const analysis::Uniformity& uniformity)
      : Rewriter(source, builder), uniformity_(uniformity), deferred_(source.value_count()) {}

  /// A deferred value is computed where it is used, so that a trial can leave it to its slow arm.
  Value* lookup(const Value* value) override {
    if (!is_deferred(value)) return Rewriter::lookup(value);
    return b.emit(value->op->opcode, value->type, lookup_all(value->op->operands));
  }

private:
  /// An int64 calculation that is made of deferred ops.
  struct Deferred {
    int ops = 0;
    Range if_small;           ///< Its range in the fast arm.
    bool needs_whole = false; ///< Some op in it would be slow, even if only its low bits were used.
    bool only_clamps = false; ///< It only passes on one of its inputs.
  };

  bool is_deferred(const Value* value) const { return deferred_[value->id].ops > 0; }

  void rewrite(const Op& op) override {
    if (op.is_pure() && defer(op)) return;
    if (op.is_structured() || op.is_terminator() ||
        std::ranges::none_of(op.operands, [&](const Value* value) { return is_deferred(value); }))
      return copy(op);
    if (can_saturate(op)) return saturate(op);
    if (is_worth_a_trial(op)) return try_both(op);
    copy(op);
  }

  Range range_if_small(const Value* value) const {
    if (is_deferred(value)) return deferred_[value->id].if_small;
    return {std::max(value->range.low, small.low), std::min(value->range.high, small.high)};
  }

  /// An input is tested in int32 lanes, or as a scalar.
  bool can_be_input(const Value* value) const {
    const Range range = range_if_small(value);
    return value->type.is_bool() || is_deferred(value) ||
           (range.low <= range.high &&
            (value->range.fits(DType::Int32) || uniformity_.shape(value).is_uniform()));
  }

  bool defer(const Op& op) {
    constexpr std::array handled{Opcode::Add, Opcode::Sub,    Opcode::Mul,   Opcode::Min,
                                 Opcode::Max, Opcode::Select, Opcode::Assume};
    const Value* result = op.result();
    if (result->type != DType::Int64 || result->range.fits(DType::Int32) ||
        !uniformity_.shape(result).is_varying)
      return false;
    if (is_from_float(result)) {
      deferred_[result->id] = {1, small, true, true};
      return true;
    }
    const auto is_input = [&](const Value* value) { return can_be_input(value); };
    const auto operands =
        std::span(op.operands).first(op.opcode == Opcode::Assume ? 1 : op.operands.size());
    if (std::ranges::count(handled, op.opcode) == 0 || !std::ranges::all_of(operands, is_input))
      return false;
    Deferred made{1, {}, is_extremum(op), is_extremum(op) || op.opcode == Opcode::Assume};
    std::deque<Value> narrowed;
    Values inputs = op.operands;
    for (size_t at = 0; at < operands.size(); ++at) {
      const Deferred& input = deferred_[inputs[at]->id];
      made.ops += input.ops;
      made.needs_whole |= input.needs_whole;
      made.only_clamps &= input.ops > 0 ? input.only_clamps : inputs[at]->range.fits(DType::Int32);
      const Range range = range_if_small(inputs[at]);
      inputs[at] = &narrowed.emplace_back(*inputs[at]);
      inputs[at]->range = range;
    }
    made.if_small = result_range(op.opcode, result->type, inputs, 0);
    if (made.ops > max_ops || !made.if_small.fits(DType::Int32)) return false;
    deferred_[result->id] = made;
    return true;
  }

  /// `int(x)` that is only clamped or compared needs no test: an int32 that saturates does as well.
  bool can_saturate(const Op& op) const {
    if (is_comparison(op))
      return std::ranges::any_of(
                 op.operands, [](const Value* value) { return is_inside_int32(value->range); }) &&
             std::ranges::all_of(op.operands,
                                 [&](const Value* value) { return has_saturated_form(value); });
    if (op.opcode == Opcode::Assume)
      return op.result()->range.fits(DType::Int32) && has_saturated_form(op.operands[0]);
    return is_extremum(op) && op.result()->range.fits(DType::Int32) &&
           has_saturated_form(op.operands[0]) && has_saturated_form(op.operands[1]);
  }

  bool has_saturated_form(const Value* value) const {
    return deferred_[value->id].only_clamps || value->range.fits(DType::Int32);
  }

  Value* saturated(const Value* value) {
    if (!is_deferred(value)) return b.convert(lookup(value), DType::Int32);
    if (is_from_float(value)) return b.convert(lookup(value->op->operands[0]), DType::Int32);
    return saturated_result(*value->op);
  }

  Value* saturated_result(const Op& op) {
    Value* first = saturated(op.operands[0]);
    return op.opcode == Opcode::Assume ? first
                                       : b.binary(op.opcode, first, saturated(op.operands[1]));
  }

  void saturate(const Op& op) {
    has_changed = true;
    give(op.result(), saturated_result(op));
  }

  void give(const Value* result, Value* narrow) {
    if (result->type != DType::Int64 || narrow->type == result->type) return bind(result, narrow);
    bind(result, b.convert(b.assume(narrow, result->range.low, result->range.high), DType::Int64));
  }

  bool is_worth_a_trial(const Op& op) const {
    const auto needs_whole = [&](const Value* value) { return deferred_[value->id].needs_whole; };
    if (is_access(op)) return std::ranges::any_of(Access::of(op).axes, needs_whole, &Axis::index);
    if (op.opcode == Opcode::Convert)
      return op.result()->type.is_float() ||
             (op.result()->type.bytes() < 8 && needs_whole(op.operands[0]));
    const auto is_input = [&](const Value* value) { return can_be_input(value); };
    if (op.opcode == Opcode::Assume)
      return op.result()->range.fits(DType::Int32) && needs_whole(op.operands[0]);
    return (is_comparison(op) || (is_extremum(op) && op.result()->range.fits(DType::Int32))) &&
           std::ranges::all_of(op.operands, is_input);
  }

  /// The test that the inputs of a value are small, in one lane.
  Value* has_small_inputs(const Value* value) {
    if (is_from_float(value) && is_deferred(value)) {
      Value* real = lookup(value->op->operands[0]);
      if (real->type.bytes() < 4) real = b.convert(real, DType::Float32);
      return b.lt(b.math(MathFunction::Fabs, {real}), -small.low);
    }
    if (is_deferred(value)) {
      const Op& op = *value->op;
      Value* all = b.boolean(true);
      for (const Value* operand :
           std::span(op.operands).first(op.opcode == Opcode::Assume ? 1 : op.operands.size()))
        all = b.bit_and(all, has_small_inputs(operand));
      return all;
    }
    if (value->range.within(small.low, small.high)) return b.boolean(true);
    const DType dtype = value->range.fits(DType::Int32) ? DType::UInt32 : DType::UInt64;
    return b.lt(b.sub(b.convert(lookup(value), dtype), small.low), small.high - small.low + 1);
  }

  Value* if_small(const Value* value) {
    if (!is_deferred(value))
      return b.assume(lookup(value), value->type.is_bool() ? 0 : small.low,
                      value->type.is_bool() ? 1 : small.high);
    const Op& op = *value->op;
    if (op.opcode == Opcode::Assume)
      return b.assume(if_small(op.operands[0]), value->range.low, value->range.high);
    if (is_from_float(value)) {
      Value* narrow = b.emit(Opcode::Convert, DType::Int32, {lookup(op.operands[0])},
                             Attributes::of(ConvertKind::InRange));
      return b.convert(b.assume(narrow, small.low, small.high), DType::Int64);
    }
    Values operands;
    for (const Value* operand : op.operands) operands.push_back(if_small(operand));
    return b.emit(op.opcode, value->type, std::move(operands));
  }

  void try_both(const Op& op) {
    has_changed = true;
    const auto is_tried = [&](const Value* value) {
      return is_deferred(value) || is_comparison(op) || is_extremum(op);
    };
    Value* is_small = b.boolean(true);
    for (const Value* operand : op.operands)
      if (is_tried(operand)) is_small = b.bit_and(is_small, has_small_inputs(operand));
    const auto arm = [&](bool is_fast) {
      Values operands;
      for (const Value* operand : op.operands)
        operands.push_back(is_fast && is_tried(operand) ? if_small(operand) : lookup(operand));
      copy_with(op, std::move(operands));
      Values results = lookup_all(op.results);
      if (op.is_pure() && results[0]->type == DType::Int64)
        results[0] = b.convert(results[0], DType::Int32);
      return results;
    };
    const Values results = b.branch(
        b.emit(Opcode::AllInGang, DType::Bool, {is_small}), [&] { return arm(true); },
        [&] { return arm(false); }, Hint::Likely);
    if (!results.empty()) give(op.result(), results[0]);
  }

  const analysis::Uniformity& uniformity_;
  std::vector<Deferred> deferred_;
};

} // namespace

FunctionPtr try_int32_first(const Function& phase, const analysis::Uniformity& uniformity) {
  return rewritten_if_changed<Int32Trial>(phase, uniformity);
}

} // namespace ws::cpu
