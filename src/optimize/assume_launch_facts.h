#pragma once

#include "analysis/argument_use.h"
#include "types/launch_facts.h"
#include "types/launch_shape.h"

namespace ws::optimize {

/// Null if the facts say nothing about any number or access.
ir::FunctionPtr assume_launch_facts(const ir::Function& kernel, const analysis::ArgumentUse& use,
                                    const LaunchFacts& facts, const std::optional<Dim3>& block);

} // namespace ws::optimize
