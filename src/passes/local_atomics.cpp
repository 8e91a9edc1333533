#include "passes/local_atomics.h"

#include "analysis/dependence.h"
#include "ir/errors.h"

namespace ws::passes {

using namespace ir;

void refuse_local_atomics(const Function& kernel) {
  if (!contains(kernel.root(), Opcode::Atomic)) return;
  const auto is_local_array = [](const Op& op) {
    const Allocation* allocation = op.attributes.allocation.get();
    return allocation && allocation->space == Allocation::Space::Local;
  };
  const auto gives_pointer = [](const Op& op) { return op.result()->type.is_pointer; };
  const std::set<const Value*> local =
      analysis::dependent_values(kernel.root(), is_local_array, gives_pointer);
  walk(kernel.root(), [&](const Op& op) {
    if (op.opcode == Opcode::Atomic && local.contains(op.operands[0]))
      throw CompileError(op.location, "atomics are not defined for local arrays",
                         "No other thread sees a local array: assign to it instead.");
  });
}

} // namespace ws::passes
