#pragma once

#include "abi/events.h"
#include "ir/ir.h"

namespace ws::cpu {

struct Instrumentation {
  bool checks = false;
  bool profiles = false;
  bool notes_negative_indices = false;

  EventPlan plan = {};
  /// For each site: where it is, and the array that it names.
  std::vector<Location> locations = {};
  std::vector<std::string> arrays = {};
};

/// Adds an Event for each thing that the checker or the profiler needs to see, and a last parameter
/// for their EventReceiver. Fills in the rest of `result`.
ir::FunctionPtr instrument(const ir::Function& kernel, Instrumentation& result);

} // namespace ws::cpu
