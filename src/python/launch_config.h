#pragma once

#include "python/objects.h"
#include "types/launch_shape.h"

namespace ws::python {

/// Reads the subscript of `kernel[grid, block, stream, shared_bytes]`. Throws LaunchError.
LaunchShape parse_launch_config(nb::handle subscript);
Dim3 parse_block(nb::handle block);

} // namespace ws::python
