// An argument that a kernel only adds to, or the like, and of which each CPU thread has a copy.
#pragma once

#include "types/dtype.h"

#include <cstddef>
#include <vector>

namespace ws {

enum class Reduction : uint8_t { Add, And, Or, Xor, Max, Min };

struct PrivateArray {
  size_t word; ///< Of its address. Its extents follow, and then its strides.
  size_t rank;
  DType dtype; ///< Of 4 or 8 bytes.
  Reduction reduction;
};

struct PrivateArrays {
  std::vector<PrivateArray> arrays = {};
  size_t argument_words = 0; ///< How many the kernel has in all.
};

} // namespace ws
