#pragma once

#include "ir/access.h"

#include <algorithm>
#include <functional>
#include <set>

namespace ws::analysis {

/// The results of the ops in `scope` for which `is_source` holds, and all that they flow into: by
/// control flow, or through an op for which `passes_on` holds. `found` may give more sources.
template <typename IsSource, typename PassesOn>
std::set<const ir::Value*> dependent_values(const ir::Op& scope, const IsSource& is_source,
                                            const PassesOn& passes_on,
                                            std::set<const ir::Value*> found = {}) {
  const auto is_found = [&](const ir::Value* value) { return found.contains(value); };
  const auto hand_over = [&](const ir::Values& given, const ir::Values& receivers) {
    for (size_t at = 0; at < given.size(); ++at)
      if (is_found(given[at])) found.insert(receivers[at]);
  };
  const auto visit = [&](const ir::Op& op) {
    if (op.opcode == ir::Opcode::Exit) return hand_over(op.operands, op.target->results);
    if (op.opcode == ir::Opcode::Loop) return hand_over(op.operands, op.body().parameters);
    if (op.opcode == ir::Opcode::Repeat) return hand_over(op.operands, op.parent->parameters);
    if (op.results.empty()) return;
    if (is_source(op) || (passes_on(op) && std::ranges::any_of(op.operands, is_found)))
      found.insert(op.results.begin(), op.results.end());
  };
  for (size_t known = -1; known != found.size(); walk(scope, visit)) known = found.size();
  return found;
}

/// The values in `scope` that follow from what it reads from memory.
inline std::set<const ir::Value*> loaded_values(const ir::Op& scope) {
  return dependent_values(scope, ir::is_access, [](const ir::Op&) { return true; });
}

/// The values that are computed from the size of the grid.
inline std::set<const ir::Value*> values_from_grid_size(const ir::Function& kernel) {
  return dependent_values(
      kernel.root(), [](const ir::Op& op) { return op.opcode == ir::Opcode::GridDim; },
      std::mem_fn(&ir::Op::is_pure));
}

} // namespace ws::analysis
