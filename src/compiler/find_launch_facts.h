#pragma once

#include "abi/private_array.h"
#include "compiler/pipeline.h"

namespace ws::compiler {

/// These test a launch whose arguments are packed in `words`. One of them runs at every launch.
LaunchFacts find_cpu_launch_facts(const TypedCode& kernel, const LaunchShape& shape,
                                  std::span<const uint64_t> words);
LaunchFacts find_gpu_launch_facts(const TypedCode& kernel, const LaunchShape& shape,
                                  std::span<const uint64_t> words, bool is_resident);

/// What the runtime has to copy for code that was compiled with these facts.
PrivateArrays private_arrays_of(const TypedCode& kernel, const LaunchFacts& facts);

} // namespace ws::compiler
