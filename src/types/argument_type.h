#pragma once

#include "types/composite.h"
#include "types/scalar_type.h"

#include <vector>

namespace ws {

/// Which axis of an array, if any, steps by exactly one element.
enum class Layout : uint8_t { Strided, RowMajor, ColumnMajor };

/// No array has more elements, or a longer axis. Index arithmetic relies on the headroom.
inline constexpr int64_t max_array_size = int64_t{1} << 48;
inline constexpr int max_array_rank = 32;

/// What a kernel is specialised on, for one argument.
///
/// At launch an argument becomes the words of <warpsmith/packing.h>. A tuple is its elements in
/// turn, None and a constant are nothing, and a record is a 0-d array.
struct ArgumentType {
  enum class Kind : uint8_t { None, Scalar, Array, Tuple, Constant };

  Kind kind = Kind::None;
  DType dtype = DType::Bool;
  bool weak = false; ///< A Python number, whose type the dialect decides.
  uint8_t rank = 0;
  Layout layout = Layout::Strided;
  bool writable = false;
  std::vector<ArgumentType> elements = {};
  bool is_in_memory = false; ///< A scalar whose word is its address.
  /// The type of an array's elements, of what a scalar stands for, or of a named tuple.
  const Composite* composite = nullptr;
  const void* constant = nullptr; ///< The identity of a function, a dtype, or any constexpr.

  ElementType element() const { return {dtype, composite}; }
  bool has_unit_stride(int axis) const {
    return (layout == Layout::RowMajor && axis == rank - 1) ||
           (layout == Layout::ColumnMajor && axis == 0);
  }

  bool operator==(const ArgumentType&) const = default;
};

using Signature = std::vector<ArgumentType>;

/// Whether any of the arguments is, or holds, a float64 or complex128 that is no Python number.
inline bool has_strong_float64(const Signature& signature) {
  for (const ArgumentType& argument : signature)
    if ((component_of(argument.dtype) == DType::Float64 && !argument.weak) ||
        has_strong_float64(argument.elements))
      return true;
  return false;
}

} // namespace ws
