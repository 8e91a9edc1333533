#pragma once

#include "cpu/phases/split_into_phases.h"
#include "gpu/mailbox.h"

namespace ws::gpu {

/// Joins the phases into one kernel for AMD, in which lanes that wait let the others of their
/// wavefront run. `mailbox` is null unless the warp calls were posted.
ir::FunctionPtr schedule_wavefronts(const cpu::Phases& phases, const Mailbox* mailbox);

} // namespace ws::gpu
