// JAX's view of values and their promotion. Kernels depart from it only as jax_rules.cpp says.
#pragma once

#include "types/argument_type.h"

#include <span>
#include <stdexcept>

namespace ws {

struct AbstractValue {
  std::vector<int64_t> shape;
  ScalarType type;
};

class TypePromotionError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Without x64, the 32-bit counterpart of a 64-bit dtype.
DType canonical(DType dtype, bool x64);

/// Of a scalar or an array. It forgets layout and writability.
AbstractValue abstract_value_of(const ArgumentType& argument, std::span<const int64_t> shape,
                                bool x64);

/// The least upper bound of one or more types, made canonical. Throws TypePromotionError.
ScalarType result_type(std::span<const ScalarType> types, bool x64);

} // namespace ws
