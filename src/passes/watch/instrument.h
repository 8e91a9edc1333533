#pragma once

#include "ir/ir.h"
#include "types/event_abi.h"

namespace ws::passes {

struct Instrumentation {
  bool checks = false;
  bool profiles = false;

  EventPlan plan = {};
  /// For each site: where it is, and the array that it names.
  std::vector<Location> locations = {};
  std::vector<std::string> arrays = {};
};

/// Adds an Event for each thing that the checker or the profiler needs to see, and a last parameter
/// for their EventReceiver. Fills in the rest of `result`.
ir::FunctionPtr instrument(const ir::Function& kernel, Instrumentation& result);

/// For a kernel that is not watched.
ir::FunctionPtr drop_storage_claims(const ir::Function& kernel);

} // namespace ws::passes
