#pragma once

#include "ir/ir.h"

namespace ws::analysis {

/// How a value differs between the active lanes of a gang. Unless it is varying, lane k holds
/// `base + k * stride`, wrapping as its type does: it is uniform if the stride is 0, else affine.
struct Shape {
  bool is_varying = false;
  int64_t stride = 0;
  int low_zeros = 0; ///< The base is a multiple of 2^low_zeros.

  static Shape varying() { return {.is_varying = true}; }
  bool is_uniform() const { return !is_varying && stride == 0; }
  bool is_affine() const { return !is_varying && stride != 0; }
  bool operator==(const Shape&) const = default;
};

/// The shape of a value that is sometimes one and sometimes the other, in all lanes together.
Shape join(Shape a, Shape b);

Shape constant_shape(const ir::Value& constant);

/// The shape of a pure op's result. Unless that is varying, its base is the op applied to the bases
/// of the operands.
Shape result_shape(const ir::Op& op, std::span<const Shape> operands, int lanes);

/// Whether `base + k * stride` stays within the type of `value` for every lane, active or not.
bool lanes_never_wrap(const ir::Value& value, Shape shape, int lanes);

} // namespace ws::analysis
