#pragma once

#include "python/objects.h"
#include "runtime/stream.h"

namespace ws::python {

struct LaunchConfig {
  LaunchShape shape;
  std::optional<runtime::Stream> stream = {}; ///< Absent for 0 or None.
};

/// From what stands in `kernel[...]`. These throw LaunchError.
LaunchConfig parse_launch_config(nb::handle subscript);
Dim3 parse_block(nb::handle block);

} // namespace ws::python
