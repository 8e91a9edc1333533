// Starts from the position's step of 1, and widens values to opaque until nothing changes. A wrong
// guess here costs only speed, since the planner ends a stretch wherever a decision would change.

#include "cpu/rows/steps.h"

#include "analysis/loops.h"
#include "cpu/rows/positions.h"
#include "ir/access.h"
#include "types/launch_shape.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int64_t max_step = int64_t{1} << 20;

Steps::Step bounded(Int128 step) {
  return step < -max_step || step > max_step ? std::nullopt : Steps::Step(step);
}

/// Of a position and its clamped or mirrored form, the one that most threads will have.
int64_t usual_step(int64_t a, int64_t b) { return a == 0 ? b : b == 0 ? a : std::max(a, b); }

bool is_loop_parameter(const Value* value) {
  value = analysis::without_assumptions(value);
  return !value->op && !value->is_constant() && !is_parameter(value);
}

Int128 lowest_bit(Int128 number) { return number & -number; }

} // namespace

bool keeps_low_bits(const Op& mask) {
  const Value* bits = mask.operands[1];
  if (bits->is_constant()) return (bits->integer() & 1) != 0;
  const Op* sum = defined_by(bits, Opcode::Add);
  const Op* difference = defined_by(bits, Opcode::Sub);
  return (sum && sum->operands[1]->is(-1)) || (difference && difference->operands[1]->is(1));
}

Steps::Steps(const Function& row) : values_(row.value_count()), blind_(row.op_count()) {
  for (const Value* parameter : row.parameters())
    values_[parameter->id] = {true, parameter->type.is_integral() ? Step(0) : std::nullopt};
  values_[RowParameters::of(row).position->id] = {true, 1, true};
  do {
    changed_ = false;
    walk(row.root(), [this](const Op& op) { visit(op); });
  } while (changed_);
}

Steps::Known Steps::known(const Value* value) const {
  if (!value->is_constant()) return values_[value->id];
  return {true, value->type.is_integral() ? Step(0) : std::nullopt};
}

Steps::Step Steps::step(const Value* value) const { return known(value).step; }

void Steps::widen(const Value* value, Known with) {
  Known& old = values_[value->id];
  if (old.is_set && old.step != with.step) with.step.reset();
  with.is_set = true;
  with.follows_position |= old.follows_position;
  with.follows_rounds |= old.follows_rounds || is_loop_parameter(value);
  changed_ |= old != with;
  old = with;
}

void Steps::mark_blind(const Op& op) {
  changed_ |= !blind_[op.id];
  blind_[op.id] = true;
}

bool Steps::can_follow(const Op& loop) const {
  if (!is_blind(loop)) return true;
  const std::optional<analysis::CountedLoop> counted = analysis::CountedLoop::of(loop);
  return counted && !is_blind(*counted->test);
}

void Steps::visit(const Op& op) {
  if (op.is_pure()) return visit_pure(op);
  switch (op.opcode) {
  case Opcode::If:
    if (is_opaque(op.operands[0])) mark_blind(op);
    return;
  case Opcode::Scope: return;
  case Opcode::Loop:
  case Opcode::Repeat: {
    const Op& loop = op.opcode == Opcode::Loop ? op : *op.enclosing();
    const bool is_followed = can_follow(loop);
    for (size_t at = 0; at < op.operands.size(); ++at)
      widen(loop.body().parameters[at], is_followed ? known(op.operands[at]) : Known{});
    return;
  }
  case Opcode::Exit: return visit_exit(op);
  default:
    for (const Value* result : op.results) widen(result, {});
  }
}

void Steps::visit_exit(const Op& exit) {
  const Op& target = *exit.target;
  bool is_uncertain = false;
  for (const Op* crossed = exit.enclosing(); crossed != &target; crossed = crossed->enclosing()) {
    is_uncertain |= is_blind(*crossed);
    if (is_uncertain && crossed->opcode == Opcode::Loop) mark_blind(*crossed);
  }
  if (is_uncertain) mark_blind(target);
  for (size_t at = 0; at < exit.operands.size(); ++at)
    widen(target.results[at], is_blind(target) ? Known{} : known(exit.operands[at]));
}

void Steps::visit_pure(const Op& op) {
  Known result{true, step_of_result(op)};
  for (const Value* operand : op.operands) {
    result.follows_position |= known(operand).follows_position;
    result.follows_rounds |= known(operand).follows_rounds;
  }
  widen(op.result(), result);
}

Steps::Step Steps::step_of_result(const Op& op) const {
  const Values& operands = op.operands;
  if (op.opcode == Opcode::Assume) return step(operands[0]);
  if (!op.result()->type.is_integral() || op.opcode == Opcode::LocalInterleave ||
      std::ranges::any_of(operands, [&](const Value* value) { return is_opaque(value); }))
    return std::nullopt;
  if (std::ranges::all_of(operands, [&](const Value* value) { return is_fixed(value); })) return 0;

  const auto of = [&](size_t at) { return step(operands[at]).value_or(0); };
  switch (op.opcode) {
  case Opcode::Convert: return of(0);
  case Opcode::Add: return bounded(of(0) + of(1));
  case Opcode::Sub: return bounded(of(0) - of(1));
  case Opcode::Mul:
    return operands[1]->is_constant() ? bounded(of(0) * operands[1]->integer()) : std::nullopt;
  case Opcode::Shl:
    if (!operands[1]->is_constant() || !operands[1]->range.within(0, 31)) return std::nullopt;
    return bounded(of(0) * (Int128{1} << operands[1]->integer()));
  case Opcode::Eq:
  case Opcode::Ne:
  case Opcode::Lt:
  case Opcode::Le: return step_of_comparison(op);
  case Opcode::Min:
  case Opcode::Max: return step_of_comparison(op) ? Step(usual_step(of(0), of(1))) : std::nullopt;
  case Opcode::Select:
    if (of(1) != of(2) && !known(operands[0]).follows_position) return std::nullopt;
    return usual_step(of(1), of(2));
  case Opcode::FloorDiv:
  case Opcode::FloorMod:
  case Opcode::Shr:
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor: return of(1) == 0 ? step_in_period(op) : std::nullopt;
  default: return std::nullopt;
  }
}

/// A limit that moves from round to round, as in `for j in range(i)`, would part every two threads.
Steps::Step Steps::step_of_comparison(const Op& op) const {
  if (step(op.operands[0]) == step(op.operands[1])) return 0;
  const auto moves = [&](const Value* value) {
    if (is_fixed(value)) return known(value).follows_rounds;
    return is_loop_parameter(value) && !counts_in_window(analysis::without_assumptions(value));
  };
  return std::ranges::any_of(op.operands, moves) ? std::nullopt : Step(0);
}

/// As in `for j in range(i - r, i + r + 1)`, where every thread takes the same number of rounds.
bool Steps::counts_in_window(const Value* parameter) const {
  const std::optional<analysis::CountedLoop> loop =
      analysis::CountedLoop::of(*parameter->region->owner);
  if (!loop || analysis::without_assumptions(loop->counter) != parameter) return false;
  return !known(loop->stop).is_set || step(loop->stop) == step(parameter);
}

Steps::Step Steps::step_in_period(const Op& op) const {
  const int64_t own = step(op.operands[0]).value_or(0);
  const Value* other = op.operands[1];
  const bool is_mask = op.opcode == Opcode::And && keeps_low_bits(op);
  const bool divides = op.opcode == Opcode::FloorDiv || op.opcode == Opcode::FloorMod;
  Int128 longest = other->range.high;
  if (op.opcode == Opcode::Shr) longest = Int128{1} << std::clamp<Int128>(longest, 0, 62);
  else if (is_mask) longest = other->is_constant() ? lowest_bit(~other->integer()) : longest + 1;
  else if (!divides && other->is_constant()) longest = lowest_bit(other->integer());
  if (longest < Int128{warp_size} * std::abs(own)) return std::nullopt;
  const bool keeps_step = is_mask || op.opcode == Opcode::FloorMod || op.opcode == Opcode::Or ||
                          op.opcode == Opcode::Xor;
  return keeps_step ? own : 0;
}

Steps::Decision Steps::decision(const Op& op) const {
  if (!op.is_pure() || is_opaque(op.result()) ||
      std::ranges::all_of(op.operands, [&](const Value* value) { return is_fixed(value); }))
    return Decision::None;
  switch (op.opcode) {
  case Opcode::Convert:
    return op.result()->type.bytes() > op.operands[0]->type.bytes() ? Decision::Widening
                                                                    : Decision::None;
  case Opcode::Eq:
  case Opcode::Ne:
  case Opcode::Lt:
  case Opcode::Le: return Decision::Comparison;
  case Opcode::Min:
  case Opcode::Max: return Decision::Clamp;
  case Opcode::Select:
    return step(op.operands[1]) == step(op.operands[2]) ? Decision::None : Decision::Choice;
  case Opcode::FloorDiv:
  case Opcode::FloorMod:
  case Opcode::Shr:
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor: return Decision::Period;
  default: return Decision::None;
  }
}

bool Steps::is_proved(const Op& op) const {
  if (op.opcode == Opcode::Check) return is_fixed(op.operands[0]);
  return is_indexed_access(op) && std::ranges::all_of(Access::of(op).axes, [&](const Axis& axis) {
           return !is_opaque(axis.index) && is_fixed(axis.extent) && axis.index->range.high >= 0;
         });
}

} // namespace ws::cpu
