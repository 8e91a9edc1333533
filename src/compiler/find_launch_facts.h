#pragma once

#include "abi/private_array.h"
#include "compiler/pipeline.h"

namespace ws::compiler {

/// Tests a launch on the CPU, whose arguments are packed in `words`. It runs at every launch.
LaunchFacts find_launch_facts(const TypedCode& kernel, const LaunchShape& shape,
                              std::span<const uint64_t> words);

/// What the runtime has to copy for code that was compiled with these facts.
PrivateArrays private_arrays_of(const TypedCode& kernel, const LaunchFacts& facts);

} // namespace ws::compiler
