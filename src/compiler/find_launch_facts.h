#pragma once

#include "compiler/pipeline.h"

namespace ws::compiler {

/// Tests a launch on the CPU, whose arguments are packed in `words`. It runs at every launch.
LaunchFacts find_launch_facts(const TypedCode& kernel, const LaunchShape& shape,
                              std::span<const uint64_t> words);

} // namespace ws::compiler
