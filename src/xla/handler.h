#pragma once

#include "runtime/stream.h"

namespace ws::xla_ffi {

/// A call that is about to be launched.
struct Intercepted {
  struct Array {
    size_t word;
    uintptr_t first;
    size_t bytes;
    size_t element_bytes;
    bool is_blank; ///< It is an output that does not start as an input.
  };

  std::string_view digest;
  const LaunchShape& shape;
  std::span<const uint64_t> words;
  std::span<const Array> arrays;
  const runtime::Stream& stream;
};

/// Unless it is null, it is offered each call, and returns whether it has made the launch itself.
void intercept_with(bool (*interceptor)(const Intercepted&));

/// The XLA FFI handler for a kind of device. It does not call into Python.
///
/// Its operands are the kernel's inputs, then an empty array whose shape holds the launch's.
/// Its attributes are `module`, that module's `digest`, and `passed_outputs`: the results
/// that the kernel takes after its inputs, ended by -1. Exported JAX functions rely on all this.
void* handler(runtime::DeviceKind kind);

} // namespace ws::xla_ffi
