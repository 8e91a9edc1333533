// Finding devices. No driver is opened until one of its devices is asked for.
#pragma once

#include "runtime/device.h"

#include <map>
#include <vector>

namespace ws::runtime {

struct Platform {
  std::vector<Device*> devices; ///< Those that can be used. Their indices may have gaps.
  std::string driver;           ///< Its file and version.
  std::string problem;          ///< Why there are no devices, if there are none.
  std::map<int, std::string> passed_over = {}; ///< Why each other device cannot be used.
  bool is_lost_to_fork = false;
};

const Platform& platform(DeviceKind kind);

/// These throw a DeviceError that says what is missing.
Device& find_device(DeviceKind kind, int index);
/// From "cpu", "cuda", "hip:1" and the like.
Device& find_device(std::string_view label);
Device& cuda_device_of(void* address);

/// A GPU for which `test` is false, as for want of its math library, is not taken as the default.
void set_default_device_test(bool (*test)(const Device&));
/// Whether the current device is the CPU only because of that test.
bool is_on_cpu_for_want_of_better();

/// The one that this thread selected, else WARPSMITH_DEVICE's, else the first GPU, else the CPU.
Device& current_device();
/// Null goes back to the default. Returns the previous selection.
Device* select_device(Device* device);

/// Whether NUMBA_ENABLE_CUDASIM asks for the CPU, with every kernel open to a debugger.
bool is_simulator_wanted();

} // namespace ws::runtime
