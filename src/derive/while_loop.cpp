#include "derive/while_loop.h"

#include "analysis/loops.h"

#include <algorithm>

namespace ws::derive {

using namespace ir;

namespace {

Values without_last(const Values& values) { return {values.begin(), values.end() - 1}; }

} // namespace

WhileLoop::WhileLoop(const Op& loop)
    : op(loop), initial(without_last(loop.operands)),
      parameters(without_last(loop.body().parameters)),
      next(without_last(loop.body().ops.back()->operands)), results(without_last(loop.results)) {
  const std::vector<Op*>& ops = loop.body().ops;
  const auto test = std::ranges::find_if_not(ops, &Op::is_pure);
  head = {ops.begin(), test};
  goes_on = (*test)->operands[0];
  body = {test + 1, ops.end() - 1};
}

const Value* WhileLoop::step_of(const Value* parameter) const {
  const auto found = std::ranges::find(parameters, parameter);
  if (found == parameters.end() || !parameter->type.is_integral()) return nullptr;
  const Op* sum = defined_by(next[found - parameters.begin()], Opcode::Add);
  const bool counts = sum && analysis::without_assumptions(sum->operands[0]) == parameter &&
                      is_outside(sum->operands[1]);
  return counts ? sum->operands[1] : nullptr;
}

const Value* WhileLoop::initial_of(const Value* parameter) const {
  return initial[std::ranges::find(parameters, parameter) - parameters.begin()];
}

Values emit_while(Builder& b, Values initial, const std::function<Value*(const Values&)>& goes_on,
                  const std::function<Values(const Values&)>& next, Hint hint) {
  initial.push_back(b.int64(0));
  const auto round = [&](Op& loop, const Values& parameters) {
    b.branch(
        goes_on(parameters), [] { return Values{}; },
        [&] { return b.exit(loop, parameters), Values{}; });
    Values following = next(parameters);
    following.push_back(b.add(parameters.back(), 1));
    return following;
  };
  return b.loop(std::move(initial), round, hint);
}

} // namespace ws::derive
