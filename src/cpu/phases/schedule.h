#pragma once

#include "cpu/gangs/gang_layout.h"
#include "cpu/phases/phase_convergence.h"
#include "passes/lower_reports.h"

namespace ws::cpu {

struct ScheduledKernel {
  ir::FunctionPtr entry; ///< A CpuEntry.
  int64_t scratch_bytes = 0;
  std::vector<ReportSite> fault_sites = {};
};

/// Builds the loops that run the phases for every gang of every block.
ScheduledKernel schedule(const Phases& phases, const GangLayout& layout,
                         const BlockConvergence& convergence);

} // namespace ws::cpu
