#include "python/library_streams.h"

namespace ws::python {

using runtime::Stream;

nb::handle imported(const char* module) {
  return PyDict_GetItemString(PyImport_GetModuleDict(), module);
}

Stream current_torch_stream(nb::handle torch, runtime::Device& device) {
  const int index = device.properties().index;
  // The private form is many times faster, and PyTorch's own compiler relies on it.
  const nb::object raw = nb::getattr(torch.attr("_C"), "_cuda_getCurrentRawStream", nb::none());
  const nb::object handle =
      raw.is_none() ? torch.attr("cuda").attr("current_stream")(index).attr("cuda_stream")
                    : raw(index);
  return {device, nb::cast<uintptr_t>(handle)};
}

Stream current_cupy_stream(nb::handle cupy, runtime::Device& device) {
  const nb::object current =
      cupy.attr("cuda").attr("get_current_stream")(device.properties().index);
  return {device, nb::cast<uintptr_t>(current.attr("ptr")), shared(current)};
}

std::optional<Stream> captured_library_stream(runtime::Device& device) {
  const auto is_captured = [](const Stream& stream) {
    return !stream.is_default() && stream.is_capturing();
  };
  try {
    // Asking PyTorch for its stream would otherwise start its use of the GPU.
    if (const nb::handle torch = imported("torch");
        torch && nb::bool_(torch.attr("cuda").attr("is_initialized")()))
      if (Stream stream = current_torch_stream(torch, device); is_captured(stream)) return stream;
    if (const nb::handle cupy = imported("cupy"))
      if (Stream stream = current_cupy_stream(cupy, device); is_captured(stream)) return stream;
  } catch (const nb::python_error& error) {
    // One that is still being imported, or that a stand-in has replaced, captures nothing.
    if (!error.matches(PyExc_AttributeError)) throw;
  }
  return std::nullopt;
}

} // namespace ws::python
