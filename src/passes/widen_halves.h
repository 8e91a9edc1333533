#pragma once

#include "ir/ir.h"

namespace ws::passes {

/// What a target can do with 16-bit floats, besides moving them.
enum class HalfSupport : uint8_t {
  None,
  Conversions, ///< Between float16 and float32.
  Arithmetic,  ///< Also bfloat16 with float32, and float16's sums, products and comparisons.
};

/// Does every other op on float16 and bfloat16 in a wider float, such that it rounds only once.
ir::FunctionPtr widen_halves(const ir::Function& function, HalfSupport support);

} // namespace ws::passes
