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
    int64_t alignment; ///< Of an element.
    Layout layout;
    bool is_written = false;
    bool takes_atomics = false;
    /// A thread may touch neighbouring elements together, or the parts of one.
    bool may_move_in_runs = false;
    int64_t atomics_each_thread = 0; ///< A guess.
    /// Set if every access to it is an atomic of this kind whose result is unused, so that they may
    /// be regrouped.
    std::optional<ir::AtomicKind> reduction = {};

    /// Whether the signature fixes this stride, so that the code never reads its word.
    bool has_unit_stride(size_t axis) const {
      const ArgumentType type{.rank = static_cast<uint8_t>(rank), .layout = layout};
      return type.has_unit_stride(static_cast<int>(axis));
    }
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
