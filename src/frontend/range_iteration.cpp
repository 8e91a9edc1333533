#include "frontend/range_iteration.h"

#include "types/text.h"

namespace ws::frontend {

RangeIteration::RangeIteration(const Context& context, const std::vector<Value>& arguments)
    : context_(context), start_(context.b.int64(0)), step_(context.b.int64(1)) {
  if (arguments.empty() || arguments.size() > 3)
    context.fail(concat("range takes 1 to 3 arguments, not ", arguments.size()),
                 "Write range(stop), range(start, stop) or range(start, stop, step).");
  if (arguments.size() == 3 && constant_integer(arguments[2]) == 0)
    context.fail("the step of a range cannot be zero", "Use a positive or a negative step.");

  ir::Builder& b = context.b;
  std::vector<ScalarType> types;
  ir::Values bounds;
  for (const Value& argument : arguments) {
    const builtins::Scalar& bound = context.integer(argument, "an argument of range");
    if (bound.type.dtype == DType::UInt64)
      b.check(b.le(bound.value, max_of(DType::Int64)), ir::FaultKind::RangeBound, {bound.value});
    types.push_back(bound.type);
    bounds.push_back(context.as(bound, DType::Int64));
  }
  type_ = context.rules.range_element(types);
  stop_ = bounds[bounds.size() == 1 ? 0 : 1];
  if (bounds.size() >= 2) start_ = bounds[0];
  if (bounds.size() == 3) step_ = bounds[2];
  b.check(b.ne(step_, 0), ir::FaultKind::ZeroStep);
}

ir::Values RangeIteration::initial_state() const { return {start_, context_.b.ne(step_, 0)}; }

builtins::Scalar RangeIteration::has_element(const ir::Values& state) const {
  ir::Builder& b = context_.b;
  ir::Value* up = ascends();
  ir::Value* is_below = b.lt(state[0], stop_);
  return {b.bit_and(b.select(up, is_below, b.lt(stop_, state[0])), state[1]), {DType::Bool}};
}

ir::Value* RangeIteration::counter(const ir::Values& state) const {
  ir::Builder& b = context_.b;
  ir::Value* up = ascends();
  ir::Value* low = b.select(up, start_, b.add(b.min(stop_, max_of(DType::Int64) - 1), 1));
  ir::Value* high = b.select(up, b.sub(b.max(stop_, min_of(DType::Int64) + 1), 1), start_);
  return b.assume(state[0], low, high);
}

builtins::Scalar RangeIteration::element(const ir::Values& state) const {
  return context_.result(counter(state), type_, false);
}

ir::Values RangeIteration::next_state(const ir::Values& state) const {
  ir::Builder& b = context_.b;
  ir::Value* current = counter(state);
  // The counter's range nearly always folds this test away.
  ir::Value* up = ascends();
  ir::Value* fits_above = b.le(current, b.sub(max_of(DType::Int64), step_));
  ir::Value* fits = b.select(up, fits_above, b.le(b.sub(min_of(DType::Int64), step_), current));
  return {b.add(current, step_), fits};
}

} // namespace ws::frontend
