#include "python/bind_runtime.h"

#include "python/dlpack.h"
#include "python/in_flight.h"
#include "python/placement.h"
#include "runtime/buffer.h"
#include "runtime/devices.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace ws::python {
namespace {

using namespace runtime;
using Unlocked = nb::call_guard<ReleasedGil>;

constexpr auto by_reference = nb::rv_policy::reference;

void* pointer(uintptr_t address) {
  return reinterpret_cast<void*>(address); // NOLINT(performance-no-int-to-ptr)
}

/// Without libdevice, a program that runs on the CPU would stop at its first call of `math.exp`.
bool has_math_library(const Device& device) {
  if (device.properties().kind != DeviceKind::Cuda) return true;
  const HeldGil held;
  return !libdevice_for(device.properties().architecture).empty();
}

void bind_devices(nb::module_& module) {
  set_default_device_test(has_math_library);
  nb::enum_<DeviceKind>(module, "DeviceKind")
      .value("cpu", DeviceKind::Cpu)
      .value("cuda", DeviceKind::Cuda)
      .value("hip", DeviceKind::Hip);
  nb::class_<DeviceProperties>(module, "DeviceProperties")
      .def_ro("kind", &DeviceProperties::kind)
      .def_ro("index", &DeviceProperties::index)
      .def_ro("name", &DeviceProperties::name)
      .def_ro("architecture", &DeviceProperties::architecture)
      .def_ro("compute_capability", &DeviceProperties::compute_capability)
      .def_ro("multiprocessors", &DeviceProperties::multiprocessors)
      .def_ro("max_shared_bytes", &DeviceProperties::max_shared_bytes);
  nb::class_<Device>(module, "Device")
      .def_prop_ro("properties", &Device::properties)
      .def_prop_ro("label", &Device::label)
      .def_prop_ro("dlpack_device", dlpack_device)
      .def("synchronize", &Device::synchronize, Unlocked())
      .def("memory_info", [](Device& device) {
        const MemoryInfo info = device.memory_info();
        return std::pair(info.free, info.total);
      });
  nb::class_<Platform>(module, "Platform")
      .def_ro("devices", &Platform::devices, by_reference)
      .def_ro("driver", &Platform::driver)
      .def_ro("problem", &Platform::problem)
      .def_ro("passed_over", &Platform::passed_over);

  module.def("platform", platform, by_reference);
  module.def("find_device", nb::overload_cast<std::string_view>(find_device), by_reference);
  module.def("current_device", current_device, by_reference);
  module.def("select_device", select_device, nb::arg().none(), by_reference);
  module.def(
      "cuda_device_of", [](uintptr_t address) { return &cuda_device_of(pointer(address)); },
      by_reference);
}

void bind_streams(nb::module_& module) {
  nb::enum_<Direction>(module, "Direction")
      .value("to_device", Direction::ToDevice)
      .value("to_host", Direction::ToHost)
      .value("within_device", Direction::WithinDevice);
  nb::class_<Stream>(module, "Stream")
      .def("__init__",
           [](Stream* self, Device& device) { new (self) Stream(Stream::create(device)); })
      .def(
          "__init__",
          [](Stream* self, Device& device, uintptr_t handle, nb::handle owner) {
            new (self) Stream(device, handle, owner.is_none() ? nullptr : shared(owner));
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def_prop_ro(
          "handle",
          [](const Stream& stream) { return reinterpret_cast<uintptr_t>(stream.handle()); })
      .def_prop_ro("_device", &Stream::device, by_reference)
      .def_prop_ro("_protocol_handle", &Stream::protocol_handle)
      .def("_follow", &Stream::follow)
      .def("_is_idle",
           [](const Stream& stream) { return stream.device().is_idle(stream.handle()); })
      .def("_is_capturing", &Stream::is_capturing)
      .def("_synchronize", &Stream::synchronize, Unlocked())
      .def("_keep_until_done", keep_until_done)
      .def(
          "_copy",
          [](const Stream& stream, uintptr_t to, uintptr_t from, size_t bytes,
             Direction direction) { stream.copy(pointer(to), pointer(from), bytes, direction); },
          Unlocked());
  nb::class_<Event>(module, "Event")
      .def(nb::init<Device&, bool>())
      .def_prop_ro("device", &Event::device, by_reference)
      .def("record", &Event::record)
      .def("hold_up", &Event::hold_up, Unlocked())
      .def("has_happened", &Event::has_happened)
      .def("synchronize", &Event::synchronize, Unlocked())
      .def("milliseconds_until", &Event::milliseconds_until, Unlocked());
  module.def("implied_stream", implied_stream);
  module.def("release_finished", release_finished);
}

void bind_buffers(nb::module_& module) {
  nb::enum_<MemoryKind>(module, "MemoryKind")
      .value("device", MemoryKind::Device)
      .value("pinned", MemoryKind::Pinned)
      .value("mapped", MemoryKind::Mapped)
      .value("managed", MemoryKind::Managed);
  nb::class_<Buffer>(module, "Buffer")
      .def(nb::init<const Stream&, size_t, MemoryKind>())
      .def(nb::init<const Stream&, bool>())
      .def("__init__", [](Buffer* self, const Stream& home, uintptr_t host, size_t bytes,
                          MemoryKind kind) { new (self) Buffer(home, pointer(host), bytes, kind); })
      .def_prop_ro("device", &Buffer::device, by_reference)
      .def_prop_ro(
          "address",
          [](const Buffer& buffer) { return reinterpret_cast<uintptr_t>(buffer.memory()); })
      .def_prop_ro("last_stream", &Buffer::last_stream, nb::rv_policy::copy)
      .def("device_address",
           [](const Buffer& buffer, uintptr_t host) {
             return reinterpret_cast<uintptr_t>(buffer.device_address(pointer(host)));
           })
      .def("note_written", [](Buffer& buffer, uintptr_t first,
                              size_t bytes) { buffer.note_written(pointer(first), bytes); })
      .def("is_in_capture", &Buffer::is_in_capture)
      .def("use_on", &Buffer::use_on)
      .def("release", &Buffer::release);
  module.def("defer_frees", defer_frees);
}

void bind_dlpack(nb::module_& module) {
  nb::class_<ForeignArray>(module, "ForeignArray")
      .def_prop_ro(
          "address",
          [](const ForeignArray& array) { return reinterpret_cast<uintptr_t>(array.data); })
      .def_prop_ro("dtype", [](const ForeignArray& array) { return name_of(array.dtype); })
      .def_ro("shape", &ForeignArray::extents)
      .def_ro("strides", &ForeignArray::strides)
      .def_ro("writable", &ForeignArray::writable)
      .def_ro("stream", &ForeignArray::stream);
  module.def("import_dlpack", [](nb::handle object) { return import_dlpack(object, nullptr); });
  module.def("export_dlpack", [](nb::handle memory, const Device& device, bool is_versioned) {
    const std::optional<DType> dtype = import_dtype(memory.attr("dtype"));
    if (!dtype) throw nb::buffer_error("DLPack has no such dtype");
    const auto [address, is_read_only] =
        nb::cast<std::pair<uintptr_t, bool>>(memory.attr("__array_interface__")["data"]);
    return export_dlpack({nb::borrow(memory), pointer(address), *dtype,
                          nb::cast<std::vector<int64_t>>(memory.attr("shape")),
                          nb::cast<std::vector<int64_t>>(memory.attr("strides")), !is_read_only},
                         device, is_versioned);
  });
}

} // namespace

void bind_runtime(nb::module_& module) {
  bind_devices(module);
  bind_streams(module);
  bind_buffers(module);
  bind_dlpack(module);
}

} // namespace ws::python
