#include "runtime/devices.h"

#include "runtime/cpu_device.h"
#include "runtime/gpu/gpu_device.h"
#include "types/text.h"

#include <charconv>
#include <utility>

namespace ws::runtime {
namespace {

thread_local Device* selected = nullptr;

/// Nothing here is ever destroyed: buffers may outlive static destructors.
const Platform* discover(DeviceKind kind) {
  Platform found;
  try {
    const auto* driver = new Driver(kind);
    found.driver = concat(driver->path, ", version ", driver->version);
    for (int index = 0; index < driver->device_count; ++index)
      found.devices.push_back(new GpuDevice(*driver, index));
  } catch (const ForkError&) {
    throw;
  } catch (const DeviceError& error) {
    found = {{}, "", error.what()};
  }
  return new Platform(std::move(found));
}

template <DeviceKind kind> const Platform& discovered() {
  static const Platform* const found = discover(kind);
  return *found;
}

Device& default_device() {
  const char* given = std::getenv("WARPSMITH_DEVICE");
  if (given && *given) {
    try {
      return find_device(given);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(concat("WARPSMITH_DEVICE must name a device: ", error.what()));
    }
  }
  for (const DeviceKind kind : {DeviceKind::Cuda, DeviceKind::Hip})
    if (!platform(kind).devices.empty()) return *platform(kind).devices[0];
  return cpu_device();
}

} // namespace

const Platform& platform(DeviceKind kind) {
  static const auto* const cpu = new Platform{{&cpu_device()}, "", ""};
  if (kind == DeviceKind::Cpu) return *cpu;
  return kind == DeviceKind::Cuda ? discovered<DeviceKind::Cuda>() : discovered<DeviceKind::Hip>();
}

Device& find_device(DeviceKind kind, int index) {
  const Platform& found = platform(kind);
  if (index >= 0 && index < std::ssize(found.devices)) return *found.devices[index];
  throw DeviceError(concat("there is no ", name_of(kind), ":", index, ": ",
                           found.devices.empty()
                               ? found.problem
                               : concat("the last is ", found.devices.back()->label())));
}

Device& find_device(std::string_view label) {
  const size_t colon = std::min(label.find(':'), label.size());
  const std::string_view digits = colon < label.size() ? label.substr(colon + 1) : "0";
  int index = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), index);
  for (const DeviceKind kind : {DeviceKind::Cpu, DeviceKind::Cuda, DeviceKind::Hip})
    if (label.substr(0, colon) == name_of(kind) && end == digits.end() && error == std::errc())
      return find_device(kind, index);
  throw std::invalid_argument(
      concat("'", label, "' is not cpu, cuda or hip, with an optional index as in cuda:1"));
}

Device& cuda_device_of(void* address) {
  Device* asked = &current_device();
  // Asking another device would start a context on it.
  if (asked->properties().kind != DeviceKind::Cuda) asked = &find_device(DeviceKind::Cuda, 0);
  if (!address) return *asked;
  return find_device(DeviceKind::Cuda, dynamic_cast<GpuDevice&>(*asked).index_of(address));
}

Device& current_device() {
  if (selected) return *selected;
  static Device& fallback = default_device();
  return fallback;
}

Device* select_device(Device* device) { return std::exchange(selected, device); }

} // namespace ws::runtime
