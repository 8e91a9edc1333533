#pragma once

#include "types/dtype.h"

namespace ws {

/// How firmly a value keeps its width in promotion. Numba's rules know only `Strong`.
enum class Strength : uint8_t {
  Strong,
  Weak,  ///< A Python number: gives way to any operand of its kind.
  Index, ///< A position or an extent: 64-bit against integers, weak against floats.
};

struct ScalarType {
  DType dtype = DType::Bool;
  Strength strength = Strength::Strong;

  bool is_weak() const { return strength == Strength::Weak; }
  bool operator==(const ScalarType&) const = default;
};

inline ScalarType component_of(ScalarType type) {
  return {component_of(type.dtype), type.strength};
}
inline ScalarType complex_of(ScalarType type) { return {complex_of(type.dtype), type.strength}; }

inline std::string to_string(ScalarType type) {
  if (type.is_weak() && is_complex(type.dtype)) return "complex";
  if (type.is_weak()) return is_float(type.dtype) ? "float" : "int";
  return std::string(name_of(type.dtype));
}

} // namespace ws
