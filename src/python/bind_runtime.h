#pragma once

#include "python/objects.h"

namespace ws::python {

/// Devices, streams, events, buffers and DLPack, for the Python package to build its API on.
void bind_runtime(nb::module_& module);

} // namespace ws::python
