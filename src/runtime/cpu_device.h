#pragma once

#include "runtime/device.h"

namespace ws::runtime {

/// It does all work at once, so its streams are only names. Its functions are CpuFunctions.
Device& cpu_device();

} // namespace ws::runtime
