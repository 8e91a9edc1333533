#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace ws::python {

namespace nb = nanobind;

/// All that the binding needs of the Python package. `warpsmith._callbacks` registers it at import,
/// and it is kept for the life of the process.
struct Callbacks {
  nb::handle as_argument;
  nb::handle as_captured;
  nb::handle as_cuda_array;
  nb::handle as_stream;
  nb::handle composite_of;
  nb::handle member_of;
  nb::handle instead_of_calling;
  nb::handle overload_for;
  nb::handle number_behind;
  nb::handle find_libdevice;
  nb::handle is_debugger_attached;
  nb::handle new_session;

  nb::handle compile_error;
  nb::handle device_error;
  nb::handle launch_error;
  nb::handle type_promotion_error;

  /// Its instances keep their elements in a NumPy array named `_memory`, within `_buffer`.
  nb::handle device_array;
  nb::handle subscripted;
};

const Callbacks& callbacks();

/// The path of libdevice, if the architecture is NVIDIA's and there is one.
std::string libdevice_for(const std::string& architecture);

void bind_callbacks(nb::module_& module);

} // namespace ws::python
