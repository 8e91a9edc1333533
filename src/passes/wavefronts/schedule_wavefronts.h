#pragma once

#include "passes/phases.h"
#include "passes/wavefronts/mailbox.h"

namespace ws::passes {

/// Joins the phases into one kernel for AMD, in which lanes that wait let the others of their
/// wavefront run. `mailbox` is null unless the warp calls were posted.
ir::FunctionPtr schedule_wavefronts(const Phases& phases, const Mailbox* mailbox);

/// For a kernel that needs no scheduling: takes out the warp waits of its polling loops.
ir::FunctionPtr drop_warp_waits(const ir::Function& kernel);

} // namespace ws::passes
