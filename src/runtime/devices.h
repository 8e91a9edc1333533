// Finding devices. No driver is opened until one of its devices is asked for.
#pragma once

#include "runtime/device.h"

#include <vector>

namespace ws::runtime {

struct Platform {
  std::vector<Device*> devices;
  std::string driver;  ///< Its file and version,
  std::string problem; ///< or else why there are no devices.
};

const Platform& platform(DeviceKind kind);

/// These throw a DeviceError that says what is missing.
Device& find_device(DeviceKind kind, int index);
/// From "cpu", "cuda", "hip:1" and the like.
Device& find_device(std::string_view label);
Device& cuda_device_of(void* address);

/// The one that this thread selected, else WARPSMITH_DEVICE's, else the first GPU, else the CPU.
Device& current_device();
/// Null goes back to the default. Returns the previous selection.
Device* select_device(Device* device);

} // namespace ws::runtime
