// Arrays to and from other libraries, by DLPack.
#pragma once

#include "python/objects.h"
#include "runtime/stream.h"

namespace ws::python {

/// Another library's array, in place.
struct ForeignArray {
  nb::object owner;
  void* data = nullptr;
  DType dtype = DType::Bool;
  std::vector<int64_t> extents = {};
  std::vector<int64_t> strides = {}; ///< In bytes.
  bool writable = true;
  /// On which its contents are ready. Absent for host memory.
  std::optional<runtime::Stream> stream = {};
  /// Whether that is its library's current stream, in whose order the memory is also freed.
  bool is_current_stream = false;
  bool is_tensor = false; ///< PyTorch's.
};

bool has_dlpack(nb::handle object);
/// Unless its library has a current stream, the array is made ready on `stream`, or on the default
/// one. Raises TypeError or the producer's own error.
ForeignArray import_dlpack(nb::handle object, const runtime::Stream* stream);

/// A capsule that keeps `array.owner` alive.
nb::object export_dlpack(ForeignArray array, const runtime::Device& device, bool is_versioned);
/// DLPack's (device type, index).
std::pair<int, int> dlpack_device(const runtime::Device& device);

} // namespace ws::python
