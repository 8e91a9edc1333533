#pragma once

#include "analysis/argument_use.h"
#include "types/launch_facts.h"

namespace ws::gpu {

/// Null if the facts say nothing about any stride.
ir::FunctionPtr assume_layout(const ir::Function& kernel, const analysis::ArgumentUse& use,
                              const LaunchFacts& facts);

} // namespace ws::gpu
