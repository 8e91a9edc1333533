#pragma once

#include "ir/builder.h"

#include <cmath>

namespace ws::derive {

/// `change * slope`, but zero if `change` is, whatever the slope. So what a thread computes and
/// then does not use, such as the root of a negative number, never puts a NaN into a derivative.
inline ir::Value* times_slope(ir::Builder& b, ir::Value* change, ir::Value* slope) {
  if (slope->is_constant() && slope->real == 1) return change;
  ir::Value* product = b.mul(change, slope);
  if (slope->is_constant() && std::isfinite(slope->real)) return product;
  return b.select(b.eq(change, 0), 0, product);
}

/// Null stands for zero.
inline ir::Value* sum_of(ir::Builder& b, ir::Value* x, ir::Value* y) {
  const auto is_zero = [](const ir::Value* value) {
    return !value || (value->is_constant() && value->real == 0);
  };
  return is_zero(x) ? y : is_zero(y) ? x : b.add(x, y);
}

} // namespace ws::derive
