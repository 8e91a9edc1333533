#include "runtime/devices.h"

#include "library/access.h"
#include "runtime/cpu_device.h"

#include <warpsmith/buffer.h>

namespace warpsmith {

using detail::Access;
using detail::guarded;
namespace runtime = ws::runtime;

Device::Device(const std::string& label)
    : device_(guarded([&] { return &runtime::find_device(label); })) {}

Device Device::cpu() { return Access::wrap(runtime::cpu_device()); }

std::vector<Device> Device::all() {
  return guarded([] {
    using enum runtime::DeviceKind;
    std::vector<Device> found;
    for (const runtime::DeviceKind kind : {Cuda, Hip, Cpu})
      for (runtime::Device* device : runtime::platform(kind).devices)
        found.push_back(Access::wrap(*device));
    return found;
  });
}

std::string Device::label() const { return Access::unwrap(*this).label(); }
std::string Device::name() const { return Access::unwrap(*this).properties().name; }
bool Device::is_gpu() const { return Access::unwrap(*this).is_gpu(); }

void Device::synchronize() const {
  guarded([&] { Access::unwrap(*this).synchronize(); });
}

Stream::Stream(Device device)
    : stream_(guarded([&] {
        return std::make_shared<runtime::Stream>(runtime::Stream::create(Access::unwrap(device)));
      })) {}

Stream::Stream(Device device, void* native_handle)
    : stream_(guarded([&] {
        return std::make_shared<runtime::Stream>(Access::unwrap(device),
                                                 reinterpret_cast<uintptr_t>(native_handle));
      })) {}

Device Stream::device() const { return Access::wrap(Access::unwrap(*this).device()); }
void* Stream::native_handle() const { return Access::unwrap(*this).handle(); }

void Stream::synchronize() const {
  guarded([&] { Access::unwrap(*this).synchronize(); });
}

std::shared_ptr<void> detail::allocate(Device device, size_t bytes) {
  runtime::Device& owner = Access::unwrap(device);
  const auto free = [&owner](void* memory) {
    try {
      owner.synchronize();
    } catch (const runtime::DeviceError&) { // NOLINT(bugprone-empty-catch): the next call says so
    }
    owner.free(memory, runtime::MemoryKind::Device, nullptr);
  };
  return guarded([&] {
    std::shared_ptr<void> memory(
        owner.allocate(std::max<size_t>(bytes, 1), runtime::MemoryKind::Device, nullptr), free);
    // Any stream may use it next.
    owner.synchronize_stream(nullptr);
    return memory;
  });
}

void detail::copy(Device device, void* to, const void* from, size_t bytes, bool is_upload) {
  guarded([&] {
    const runtime::Stream stream(Access::unwrap(device));
    stream.device().synchronize();
    stream.copy(to, from, bytes,
                is_upload ? runtime::Direction::ToDevice : runtime::Direction::ToHost);
    stream.synchronize();
  });
}

} // namespace warpsmith
