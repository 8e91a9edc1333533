#pragma once

#include "runtime/device.h"

namespace ws::xla_ffi {

/// The XLA FFI handler for a kind of device. It does not call into Python.
///
/// Its operands are the kernel's inputs, then an empty array whose shape holds the launch's.
/// Its attributes are `module`, that module's `digest`, and `passed_outputs`: the results
/// that the kernel takes after its inputs, ended by -1. Exported JAX functions rely on all this.
void* handler(runtime::DeviceKind kind);

} // namespace ws::xla_ffi
