#include "analysis/usage.h"

#include "ir/access.h"

#include <algorithm>

namespace ws::analysis {

using namespace ir;

namespace {

bool matters_by_itself(const Op& op) {
  if (op.opcode == Opcode::Exit) return op.target != op.enclosing();
  // A loop that never ends must not start ending.
  return op.opcode == Opcode::Loop || must_run(op);
}

size_t position_of(const Value* value, const Values& values) {
  return static_cast<size_t>(std::ranges::find(values, value) - values.begin());
}

} // namespace

Usage::Usage(const Function& function)
    : origins_(function.value_count()), changes_in_loop_(function.value_count()),
      needed_values_(function.value_count()), needed_ops_(function.op_count()) {
  while (!find_origins(function.root())) {
  }

  for (const Value* result : function.root().results) need(result);
  walk(function.root(), [&](const Op& op) {
    if (matters_by_itself(op)) need(op);
  });
  while (!pending_.empty()) {
    const Value* value = pending_.back();
    pending_.pop_back();
    need_inputs_of(value);
  }
}

/// Assumes that a loop parameter keeps its first value until shown otherwise, which also finds
/// parameters that only swap equal values. Returns false if an assumption failed.
bool Usage::find_origins(const Op& op) {
  const bool is_loop = op.opcode == Opcode::Loop;
  for (size_t at = 0; is_loop && at < op.operands.size(); ++at) {
    const Value* parameter = op.body().parameters[at];
    origins_[parameter->id] = changes_in_loop_[parameter->id] ? nullptr : origin(op.operands[at]);
  }

  bool held = true;
  for (const Region* region : op.regions)
    for (const Op* inner : region->ops)
      if (!inner->regions.empty()) held &= find_origins(*inner);

  const Values* repeated = is_loop ? repeated_values(op) : nullptr;
  for (size_t at = 0; repeated && at < repeated->size(); ++at) {
    const Value* parameter = op.body().parameters[at];
    if (changes_in_loop_[parameter->id] || origin((*repeated)[at]) == origin(parameter)) continue;
    changes_in_loop_[parameter->id] = true;
    held = false;
  }

  for (size_t at = 0; op.parent && at < op.results.size(); ++at) {
    const Value* first = origin(op.exits.front()->operands[at]);
    const auto agrees = [&](const Op* exit) { return origin(exit->operands[at]) == first; };
    const bool is_passed_on = std::ranges::all_of(op.exits, agrees) &&
                              (first->is_constant() || first->region->contains(op.parent));
    origins_[op.results[at]->id] = is_passed_on ? first : nullptr;
  }
  return held;
}

void Usage::need(const Value* value) {
  value = origin(value);
  if (value->is_constant() || needed_values_[value->id]) return;
  needed_values_[value->id] = true;
  pending_.push_back(value);
}

void Usage::need(const Op& op) {
  for (const Op* at = &op; at && !needed_ops_[at->id]; at = at->enclosing()) {
    needed_ops_[at->id] = true;
    if (at->opcode == Opcode::Loop || at->opcode == Opcode::Exit) continue;
    // Only the ranges of an Assume's bounds are used.
    const size_t count = at->opcode == Opcode::Assume ? 1 : at->operands.size();
    for (size_t index = 0; index < count; ++index) need(at->operands[index]);
  }
}

void Usage::need_inputs_of(const Value* value) {
  if (const Op* op = value->op) {
    need(*op);
    const size_t at = position_of(value, op->results);
    for (const Op* exit : op->exits) need(exit->operands[at]);
  } else if (const Op& owner = *value->region->owner; owner.opcode == Opcode::Loop) {
    const size_t at = position_of(value, value->region->parameters);
    need(owner.operands[at]);
    if (const Values* repeated = repeated_values(owner)) need((*repeated)[at]);
  }
}

} // namespace ws::analysis
