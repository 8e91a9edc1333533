#pragma once

#include "python/objects.h"

namespace ws::python {

/// Abstract values, promotion, the x64 switch, and the ways to adapt an argument.
void bind_types(nb::module_& module);

} // namespace ws::python
