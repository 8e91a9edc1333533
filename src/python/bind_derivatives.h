#pragma once

#include "python/objects.h"

namespace ws::python {

/// What this thread's launches are handed to, in place of running; or null.
nb::handle current_tape();

/// Derivatives, and the batches that JAX makes of any kernel.
void bind_derivatives(nb::module_& module);

} // namespace ws::python
