#include "analysis/steering.h"

#include "ir/access.h"

#include <algorithm>

namespace ws::analysis {

using namespace ir;

namespace {

size_t position_in(const Values& values, const Value* value) {
  return std::ranges::find(values, value) - values.begin();
}

} // namespace

Values sources_of(const Value* value) {
  if (value->is_constant() || is_parameter(value)) return {};
  if (!value->op) {
    const Op& loop = *value->region->owner;
    const size_t at = position_in(loop.body().parameters, value);
    if (const Values* next = repeated_values(loop)) return {loop.operands[at], (*next)[at]};
    return {loop.operands[at]};
  }
  if (value->op->is_pure()) return value->op->operands;
  Values given;
  const size_t at = position_in(value->op->results, value);
  for (const Op* exit : value->op->exits) given.push_back(exit->operands[at]);
  return given;
}

std::vector<bool> steering_values(const Function& function) {
  Values pending;
  walk(function.root(), [&](const Op& op) {
    if (op.opcode == Opcode::If || op.opcode == Opcode::Check) pending.push_back(op.operands[0]);
    if (!is_access(op)) return;
    const Access access = Access::of(op);
    pending.push_back(access.pointer);
    for (const Axis& axis : access.axes)
      pending.insert(pending.end(), {axis.index, axis.extent, axis.stride});
  });
  std::vector<bool> steers(function.value_count());
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (steers[value->id]) continue;
    steers[value->id] = true;
    std::ranges::copy(sources_of(value), std::back_inserter(pending));
  }
  return steers;
}

} // namespace ws::analysis
