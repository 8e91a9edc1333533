#pragma once

#include "runtime/watch/findings.h"
#include "runtime/watch/regions.h"

namespace ws::runtime {

/// Checks one warp's access for races and uninitialised reads.
void check_access(const WarpEvent& event, const EventSite& site, Regions& regions,
                  Regions::Block& block, Ordering& ordering, Findings& findings);

} // namespace ws::runtime
