// The seam between the public classes and the runtime's.
#pragma once

#include "loader/loaded_kernel.h"
#include "support/text.h"

#include <warpsmith/device.h>

namespace warpsmith::detail {

struct Access {
  static Device wrap(ws::runtime::Device& device) { return Device(&device); }
  static ws::runtime::Device& unwrap(Device device) {
    return *static_cast<ws::runtime::Device*>(device.device_);
  }
  static const ws::runtime::Stream& unwrap(const Stream& stream) {
    if (!stream.stream_) throw Error("this stream was moved from");
    return *static_cast<const ws::runtime::Stream*>(stream.stream_.get());
  }
};

/// Runs `work`, and turns what it throws into the public exceptions.
template <typename Work> auto guarded(const Work& work) {
  try {
    return work();
  } catch (const ws::loader::KernelFault& fault) {
    throw KernelError(ws::concat(fault.exception_name(), ": ", fault.what()));
  } catch (const std::exception& error) {
    throw Error(error.what());
  }
}

} // namespace warpsmith::detail
