#include "python/launch_config.h"

#include "support/text.h"

namespace ws::python {
namespace {

int64_t parse_count(nb::handle object, const char* what) {
  const bool is_integer = PyIndex_Check(object.ptr()) != 0 && !PyBool_Check(object.ptr());
  // A huge number is clamped, and then fails its limit.
  const Py_ssize_t count = is_integer ? PyNumber_AsSsize_t(object.ptr(), nullptr) : 0;
  if (is_integer && !PyErr_Occurred()) return count;
  PyErr_Clear();
  throw LaunchError(
      concat("the ", what, " must be given in integers, not as ", class_name(object)));
}

Dim3 parse_extents(nb::handle object, const char* what) {
  if (!PyTuple_Check(object.ptr()) && !PyList_Check(object.ptr()))
    return {parse_count(object, what), 1, 1};
  const nb::tuple given(object);
  if (given.empty() || given.size() > 3)
    throw LaunchError(concat("the ", what, " must have 1 to 3 dimensions, not ", given.size()));
  Dim3 extents{1, 1, 1};
  for (size_t axis = 0; axis < given.size(); ++axis)
    extents.at(axis) = parse_count(given[axis], what);
  return extents;
}

std::optional<runtime::Stream> parse_stream(nb::handle stream) {
  if (stream.is_none() || (PyLong_Check(stream.ptr()) && to_int128(stream) == 0))
    return std::nullopt;
  if (nb::isinstance<runtime::Stream>(stream)) return nb::cast<runtime::Stream>(stream);
  try {
    return nb::cast<runtime::Stream>(callbacks().as_stream(stream));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    throw LaunchError(text_of(error.value()));
  }
}

} // namespace

Dim3 parse_block(nb::handle block) {
  const Dim3 extents = parse_extents(block, "block");
  check_block(extents);
  return extents;
}

LaunchConfig parse_launch_config(nb::handle subscript) {
  const size_t count = PyTuple_Check(subscript.ptr()) ? nb::len(subscript) : 1;
  if (count < 2 || count > 4)
    throw LaunchError("a launch needs a grid and a block, as in kernel[blocks, threads](...); a "
                      "stream and a size of dynamic shared memory may follow");
  const auto parts = nb::borrow<nb::tuple>(subscript);
  LaunchShape shape{parse_extents(parts[0], "grid"), parse_block(parts[1])};
  check_grid(shape.grid);
  if (count == 4)
    shape.dynamic_shared_bytes = parse_count(parts[3], "size of dynamic shared memory");
  check_dynamic_shared(shape.dynamic_shared_bytes);
  return {shape, count >= 3 ? parse_stream(parts[2]) : std::nullopt};
}

} // namespace ws::python
