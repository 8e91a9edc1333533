#pragma once

#include "python/objects.h"

namespace ws::python {

/// Kernels, their launchers, their specializations, and the code that those give.
void bind_kernels(nb::module_& module);

} // namespace ws::python
