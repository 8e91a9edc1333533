#pragma once

#include "passes/convergence.h"
#include "passes/gang_layout.h"

namespace ws::passes {

/// A place where a CPU kernel can stop with a FaultRecord.
struct FaultSite {
  ir::FaultKind kind;
  Location location;
  std::vector<DType> value_types;
};

struct ScheduledKernel {
  ir::FunctionPtr entry; ///< A CpuEntry.
  int64_t scratch_bytes = 0;
  std::vector<FaultSite> fault_sites = {};
};

/// Builds the loops that run the phases for every gang of every block.
ScheduledKernel schedule(const Phases& phases, const GangLayout& layout,
                         const BlockConvergence& convergence);

} // namespace ws::passes
