#pragma once

#include "cpu/phases/schedule.h"
#include "cpu/rows/rows.h"

namespace ws::cpu {

/// Builds the loops that run a kernel row by row. `block_gang` is its only phase, which runs the
/// threads that are in no stretch. It and the bodies of `rows` have been vectorised and lowered.
ScheduledKernel schedule_rows(const Rows& rows, const ir::Function& block_gang,
                              const GangLayout& layout);

} // namespace ws::cpu
