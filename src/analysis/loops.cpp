#include "analysis/loops.h"

#include "types/launch_shape.h"

#include <algorithm>

namespace ws::analysis {

using namespace ir;

namespace {

/// The loop goes on only if `low < high`, and `also` holds.
struct Test {
  const Op* branch;
  const Value* low;
  const Value* high;
  const Value* also = nullptr;
};

std::optional<Test> first_test(const Op& loop) {
  const Op& branch =
      **std::ranges::find_if(loop.body().ops, [](const Op* op) { return !op->is_pure(); });
  if (branch.opcode != Opcode::If) return std::nullopt;
  const auto leaves = [&](const Region* arm) {
    const Op* target = arm->ops.back()->target;
    return target && target->body().contains(&loop.body()) &&
           std::ranges::none_of(branch.exits,
                                [&](const Op* exit) { return arm->contains(exit->parent); });
  };
  const Value* condition = branch.operands[0];
  if (const Op* reached = defined_by(condition, Opcode::Le); reached && leaves(branch.regions[0]))
    return Test{&branch, without_assumptions(reached->operands[1]), reached->operands[0]};
  if (!leaves(branch.regions[1])) return std::nullopt;
  const Op* both = defined_by(condition, Opcode::And);
  const Op* below = defined_by(both ? both->operands[0] : condition, Opcode::Lt);
  if (!below) return std::nullopt;
  return Test{&branch, without_assumptions(below->operands[0]), below->operands[1],
              both ? both->operands[1] : nullptr};
}

/// What a parameter of the loop is given for the next time round; null for any other value.
const Value* next_of(const Op& loop, const Value* parameter) {
  const Values& all = loop.body().parameters;
  const auto found = std::ranges::find(all, parameter);
  return found != all.end() && repeated_values(loop) ? (*repeated_values(loop))[found - all.begin()]
                                                     : nullptr;
}

/// A `range` carries a flag that says that its counter has not overflowed.
bool is_overflow_flag(const Op& loop, const Value* flag, const Value* counter, const Value* step) {
  const Value* next = next_of(loop, flag);
  const Op* fits = next ? defined_by(next, Opcode::Le) : nullptr;
  const Op* limit = fits ? defined_by(fits->operands[1], Opcode::Sub) : nullptr;
  const Values& parameters = loop.body().parameters;
  return limit && without_assumptions(fits->operands[0]) == counter &&
         limit->operands[0]->is(max_of(DType::Int64)) && limit->operands[1] == step &&
         loop.operands[std::ranges::find(parameters, flag) - parameters.begin()]->is(1);
}

} // namespace

bool is_invariant(const Value* value, const Op& loop, int depth) {
  if (!loop.body().contains(value->region)) return true;
  return depth > 0 && value->op && value->op->is_pure() &&
         std::ranges::all_of(value->op->operands, [&](const Value* operand) {
           return is_invariant(operand, loop, depth - 1);
         });
}

std::optional<CountedLoop> CountedLoop::of(const Op& loop) {
  const std::optional<Test> test = first_test(loop);
  const Value* next = test ? next_of(loop, test->low) : nullptr;
  const Op* sum = next ? defined_by(next, Opcode::Add) : nullptr;
  if (!test || !sum || !next->type.is_integral() ||
      without_assumptions(sum->operands[0]) != test->low)
    return std::nullopt;
  const Value* step = sum->operands[1];
  if (!is_invariant(step, loop) || !is_invariant(test->high, loop)) return std::nullopt;
  const Values& parameters = loop.body().parameters;
  const auto position =
      static_cast<size_t>(std::ranges::find(parameters, test->low) - parameters.begin());
  return CountedLoop{position,
                     test->low,
                     loop.operands[position],
                     test->high,
                     step,
                     test->branch,
                     !test->also || is_overflow_flag(loop, test->also, test->low, step)};
}

std::optional<int64_t> max_trips(const Op& loop) {
  if (!repeated_values(loop)) return 1;
  if (loop.imm<Hint>() == Hint::OverLanes) return warp_size;
  if (const std::optional<CountedLoop> counted = CountedLoop::of(loop)) {
    const Range step = counted->step->range;
    const Int128 stop = counted->stop->range.high;
    const Int128 distance = std::max<Int128>(stop - counted->start->range.low, 0);
    if (step.low < 1 || stop - 1 + step.high > max_of(counted->counter->type.dtype) ||
        distance > max_of(DType::Int32))
      return std::nullopt;
    return static_cast<int64_t>((distance + step.low - 1) / step.low);
  }
  // while step > 0: step //= 2
  const std::optional<Test> test = first_test(loop);
  const Value* next =
      test && test->low->is(0) ? next_of(loop, without_assumptions(test->high)) : nullptr;
  const Op* shift = next ? defined_by(next, Opcode::Shr) : nullptr;
  if (!test || !shift ||
      without_assumptions(shift->operands[0]) != without_assumptions(test->high) ||
      shift->operands[1]->range.low < 1)
    return std::nullopt;
  return bits_of(next->type.dtype);
}

} // namespace ws::analysis
