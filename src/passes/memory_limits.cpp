#include "passes/memory_limits.h"

#include "ir/errors.h"
#include "support/text.h"
#include "types/launch_shape.h"

#include <set>

namespace ws::passes {

void check_memory_limits(const ir::Function& kernel, int64_t local_limit) {
  std::set<const ir::Allocation*> seen;
  int64_t shared_bytes = 0;
  int64_t local_bytes = 0;
  walk(kernel.root(), [&](const ir::Op& op) {
    const ir::Allocation* allocation = op.attributes.allocation.get();
    if (!allocation || allocation->space == ir::Allocation::Space::Constant ||
        !seen.insert(allocation).second)
      return;
    const bool is_shared = allocation->is_shared();
    int64_t& total = is_shared ? shared_bytes : local_bytes;
    total +=
        (-total & static_cast<int64_t>(allocation->wanted_alignment - 1)) + allocation->bytes();
    const int64_t limit = is_shared ? max_static_shared_bytes : local_limit;
    if (total > limit)
      throw CompileError(op.location,
                         concat("the kernel's ", is_shared ? "shared" : "local", " arrays take ",
                                total, " bytes; the limit is ", limit),
                         "Use smaller arrays, or pass one in as an argument.");
  });
}

void check_parameter_limit(const ir::Function& lowered, const ir::Function& kernel) {
  if (const int64_t bytes = parameter_bytes(lowered); bytes > max_parameter_bytes)
    throw CompileError(kernel.root().body().ops.front()->location,
                       concat("the kernel's arguments take ", bytes,
                              " bytes; the limit on a GPU is ", max_parameter_bytes),
                       "Pass an array in place of a long tuple.");
}

} // namespace ws::passes
