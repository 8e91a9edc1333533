// Reading the commonest NumPy objects in place, which allocates nothing. The layouts are part of
// NumPy's ABI, and are the same in versions 1 and 2.
#pragma once

#include "python/objects.h"

#include <span>

namespace ws::python {

struct PlainArray {
  void* data;
  DType dtype;
  std::span<const int64_t> extents;
  std::span<const int64_t> strides;
  bool writable;
};

/// For an ndarray of native numbers, whose strides the buffer protocol would give as they are.
std::optional<PlainArray> as_plain_array(nb::handle object);

/// The dtype and the bits of a real NumPy scalar.
std::optional<std::pair<DType, uint64_t>> as_plain_scalar(nb::handle object);

} // namespace ws::python
