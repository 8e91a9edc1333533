// What an ahead-of-time object file holds for each kernel, under the symbol that its header names.
#pragma once

#include "abi/cpu_entry.h"
#include "abi/cpu_levels.h"

namespace ws {

inline constexpr int64_t linked_format_version = 1;

struct LinkedVariant {
  const char* module; ///< In the format of loader/module_format.cpp. The CPU's has no code.
  int64_t module_bytes;
  CpuEntry entry;   ///< Null for a GPU.
  int64_t is_dense; ///< It needs the last axis of every array, or the declared one, contiguous.
};

/// Its variants follow it. Of those that can run a launch, the first is the fastest.
struct LinkedKernel {
  int64_t version;
  int64_t variant_count;
};

} // namespace ws
