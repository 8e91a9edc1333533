#pragma once

#include "ir/ir.h"
#include "types/argument_type.h"

#include <optional>

namespace ws::analysis {

/// What a kernel does with its arguments, and so which facts about a launch are worth testing.
struct ArgumentUse {
  ArgumentUse(const ir::Function& kernel, const Signature& signature);

  struct Array {
    size_t word; ///< Of its address. Its extents follow, and then its strides.
    size_t rank;
    DType dtype;
    int64_t element_bytes;
    bool is_written = false;
    /// Set if every access to it is an atomic of this kind whose result is unused, so that they may
    /// be regrouped.
    std::optional<ir::AtomicKind> reduction = {};

    size_t extent_word(size_t axis) const { return word + 1 + axis; }
    size_t stride_word(size_t axis) const { return word + 1 + rank + axis; }
  };

  /// An integer argument that an index or a branch depends on.
  struct Number {
    size_t word;
    DType dtype;
  };

  std::vector<Array> arrays;
  std::vector<Number> numbers;
};

} // namespace ws::analysis
