#pragma once

#include "ir/ir.h"

namespace ws::gpu {

struct Addressing {
  /// LaunchFacts::is_small. The kernel's own arrays always are.
  bool are_arguments_small;
  /// AMD's accesses add an unsigned 32-bit offset in bytes. NVIDIA has one instruction that
  /// multiplies a signed index, and adds a base.
  bool takes_byte_offsets;
};

/// For code that checks no index. Null if no array is known to be small.
ir::FunctionPtr flatten_indices(const ir::Function& kernel, const Addressing& addressing);

} // namespace ws::gpu
