#pragma once

#include "runtime/watch/regions.h"

namespace ws::runtime {

/// What a GPU would do at one site, summed over a launch. A request is one warp's access.
struct Tally {
  int64_t runs = 0; ///< Of a stretch of a line, by a warp.
  int64_t active_lanes = 0;
  int64_t float64_operations = 0;
  int64_t global_requests = 0;
  int64_t sectors = 0;
  int64_t ideal_sectors = 0; ///< If the same bytes lay side by side.
  int64_t shared_requests = 0;
  int64_t bank_ways = 0; ///< For each request, the most words that it needs from one bank.
  int64_t worst_bank_ways = 0;
};

void tally_line(const WarpEvent& event, const EventSite& site, Tally& tally);
void tally_access(const WarpEvent& event, const EventSite& site, Regions& regions,
                  Regions::Block& block, Tally& tally);

} // namespace ws::runtime
