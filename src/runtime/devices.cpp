#include "runtime/devices.h"

#include "runtime/cpu_device.h"
#include "runtime/gpu/gpu_device.h"
#include "support/text.h"
#include "types/architectures.h"

#include <atomic>
#include <charconv>
#include <memory>
#include <utility>

namespace ws::runtime {
namespace {

thread_local Device* selected = nullptr;
bool (*default_device_test)(const Device&) = nullptr;
std::atomic<bool> has_test_ruled_out_gpus = false;

void add_device(Platform& found, const Driver& driver, int index) {
  try {
    auto device = std::make_unique<GpuDevice>(driver, index);
    const std::string& architecture = device->properties().architecture;
    if (nearest_architecture(architecture).empty())
      throw DeviceError(unsupported_architecture_text(architecture));
    found.devices.push_back(device.release());
  } catch (const DeviceError& error) {
    found.passed_over[index] = error.what();
  }
}

/// Nothing here is ever destroyed: buffers may outlive static destructors.
const Platform* discover(DeviceKind kind) {
  Platform found;
  try {
    const auto* driver = new Driver(kind);
    found.driver = concat(driver->path, ", version ", driver->version);
    for (int index = 0; index < driver->device_count; ++index) add_device(found, *driver, index);
    if (found.devices.empty()) found.problem = found.passed_over.begin()->second;
  } catch (const DeviceError& error) {
    found.problem = error.what();
    found.is_lost_to_fork = dynamic_cast<const ForkError*>(&error) != nullptr;
  }
  return new Platform(std::move(found));
}

Device& first_device(DeviceKind kind) {
  const std::vector<Device*>& devices = platform(kind).devices;
  return devices.empty() ? find_device(kind, 0) : *devices.front();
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
  if (is_simulator_wanted()) return cpu_device();
  bool has_gpus = false;
  for (const DeviceKind kind : {DeviceKind::Cuda, DeviceKind::Hip}) {
    // The parent ran on this GPU, so running on the CPU instead would be a surprise.
    if (platform(kind).is_lost_to_fork) throw ForkError();
    for (Device* device : platform(kind).devices) {
      if (!default_device_test || default_device_test(*device)) return *device;
      has_gpus = true;
    }
  }
  has_test_ruled_out_gpus = has_gpus;
  return cpu_device();
}

} // namespace

bool is_simulator_wanted() {
  static const bool is_wanted = [] {
    const char* given = std::getenv("NUMBA_ENABLE_CUDASIM");
    return given && std::strtol(given, nullptr, 10) != 0;
  }();
  return is_wanted;
}

const Platform& platform(DeviceKind kind) {
  static const auto* const cpu = new Platform{{&cpu_device()}, "", ""};
  if (kind == DeviceKind::Cpu) return *cpu;
  return kind == DeviceKind::Cuda ? discovered<DeviceKind::Cuda>() : discovered<DeviceKind::Hip>();
}

Device& find_device(DeviceKind kind, int index) {
  const Platform& found = platform(kind);
  for (Device* device : found.devices)
    if (device->properties().index == index) return *device;
  if (const auto reason = found.passed_over.find(index); reason != found.passed_over.end())
    throw DeviceError(concat(name_of(kind), ":", index, " cannot be used: ", reason->second));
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
      return colon < label.size() ? find_device(kind, index) : first_device(kind);
  throw std::invalid_argument(
      concat("'", label, "' is not cpu, cuda or hip, with an optional index as in cuda:1"));
}

Device& cuda_device_of(void* address) {
  Device* asked = &current_device();
  // Asking another device would start a context on it.
  if (asked->properties().kind != DeviceKind::Cuda) asked = &first_device(DeviceKind::Cuda);
  if (!address) return *asked;
  return find_device(DeviceKind::Cuda, dynamic_cast<GpuDevice&>(*asked).index_of(address));
}

void set_default_device_test(bool (*test)(const Device&)) { default_device_test = test; }

bool is_on_cpu_for_want_of_better() { return !selected && has_test_ruled_out_gpus; }

Device& current_device() {
  if (selected) return *selected;
  // Not under a static's lock: the test may let go of Python's.
  static std::atomic<Device*> fallback = nullptr;
  if (!fallback) fallback = &default_device();
  return *fallback;
}

Device* select_device(Device* device) { return std::exchange(selected, device); }

} // namespace ws::runtime
