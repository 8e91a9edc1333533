// The current streams of PyTorch and CuPy.
#pragma once

#include "python/objects.h"
#include "runtime/stream.h"

namespace ws::python {

/// Null unless it has been imported.
nb::handle imported(const char* module);

runtime::Stream current_torch_stream(nb::handle torch, runtime::Device& device);
runtime::Stream current_cupy_stream(nb::handle cupy, runtime::Device& device);

/// The current stream of either, if it is being captured.
std::optional<runtime::Stream> captured_library_stream(runtime::Device& device);

} // namespace ws::python
