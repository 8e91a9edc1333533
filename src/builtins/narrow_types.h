// The dtypes of at most 8 bits that `ml_dtypes` adds, each stored in the low bits of a byte.
// Kernels only store them: a value read or cast is a float32, an int8 or a uint8.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// The number that a uint8 holds in the narrow `dtype`.
Scalar decode_narrow(ir::Builder& b, ir::Value* byte, DType dtype);
/// The uint8 that holds a real number in the narrow `dtype`.
ir::Value* encode_narrow(const Context& context, const Scalar& number, DType dtype);

} // namespace ws::builtins
