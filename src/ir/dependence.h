#pragma once

#include "ir/access.h"

#include <algorithm>
#include <set>

namespace ws::ir {

/// The results of the ops in `scope` for which `is_source` holds, and all that they flow into: by
/// control flow, or through an op for which `passes_on` holds.
template <typename IsSource, typename PassesOn>
std::set<const Value*> dependent_values(const Op& scope, const IsSource& is_source,
                                        const PassesOn& passes_on) {
  std::set<const Value*> found;
  const auto is_found = [&](const Value* value) { return found.contains(value); };
  const auto hand_over = [&](const Values& given, const Values& receivers) {
    for (size_t at = 0; at < given.size(); ++at)
      if (is_found(given[at])) found.insert(receivers[at]);
  };
  const auto visit = [&](const Op& op) {
    if (op.opcode == Opcode::Exit) return hand_over(op.operands, op.target->results);
    if (op.opcode == Opcode::Loop) return hand_over(op.operands, op.body().parameters);
    if (op.opcode == Opcode::Repeat) return hand_over(op.operands, op.parent->parameters);
    if (op.results.empty()) return;
    if (is_source(op) || (passes_on(op) && std::ranges::any_of(op.operands, is_found)))
      found.insert(op.results.begin(), op.results.end());
  };
  for (size_t known = -1; known != found.size(); walk(scope, visit)) known = found.size();
  return found;
}

/// The values in `scope` that follow from what it reads from memory.
inline std::set<const Value*> loaded_values(const Op& scope) {
  return dependent_values(scope, is_access, [](const Op&) { return true; });
}

} // namespace ws::ir
