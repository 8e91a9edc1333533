#include "analysis/kernel_facts.h"

#include "analysis/dependence.h"
#include "analysis/polling.h"

namespace ws::analysis {

using namespace ir;

KernelFacts::KernelFacts(const Function& kernel, bool may_poll) {
  const std::vector<int> uses = count_uses(kernel);
  const std::set<const Value*> from_grid = values_from_grid_size(kernel);
  walk(kernel.root(), [&](const Op& op) {
    traits |= op.traits();
    if (is_indexed_access(op)) traits |= trait::faults;
    if (may_poll && !has(trait::polls) && is_polling_loop(op, uses)) traits |= trait::polls;
    if (op.opcode == Opcode::Check && op.imm<FaultKind>() == FaultKind::BlockSize)
      needed_threads = static_cast<int64_t>(op.operands.back()->integer());
    if (op.opcode == Opcode::Repeat)
      strides_over_grid |= std::ranges::any_of(
          op.operands, [&](const Value* next) { return from_grid.contains(next); });
    if (const Allocation* allocation = op.attributes.allocation.get()) {
      has_dynamic_shared_memory |= allocation->space == Allocation::Space::DynamicShared;
      largest_allocation_bytes = std::max(largest_allocation_bytes, allocation->bytes());
    }
  });
}

} // namespace ws::analysis
