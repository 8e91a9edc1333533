#include "python/arguments.h"

#include "frontend/frontend.h"
#include "types/text.h"

#include <bit>
#include <cstring>

namespace ws::python {
namespace {

using Kind = ArgumentType::Kind;

nb::handle device_array_type;

/// From a `struct` format. NumPy gives a bare letter only for native byte order and alignment.
std::optional<DType> dtype_of(const Py_buffer& view) {
  std::string_view format = view.format;
  if (format.starts_with('=') || format.starts_with('^') || format.starts_with('<'))
    format.remove_prefix(1);
  if (format == "Zf" || format == "Zd")
    return format == "Zf" ? DType::Complex64 : DType::Complex128;
  if (format.size() != 1) return std::nullopt;
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(format[0]) != std::string_view::npos;
  };
  const int bits = static_cast<int>(view.itemsize) * 8;
  if (is_one_of("efd")) return find_dtype(DTypeKind::Float, bits);
  if (is_one_of("bhilq")) return find_dtype(DTypeKind::Signed, bits);
  if (is_one_of("BHILQ")) return find_dtype(DTypeKind::Unsigned, bits);
  return format == "?" ? std::optional(DType::Bool) : std::nullopt;
}

Layout layout_of(const Py_buffer& view) {
  const auto is_unit = [&](int axis) { return view.strides[axis] == view.itemsize; };
  if (view.ndim == 0 || is_unit(view.ndim - 1)) return Layout::RowMajor;
  return is_unit(0) ? Layout::ColumnMajor : Layout::Strided;
}

} // namespace

void register_device_array(nb::handle type) { device_array_type = type.inc_ref(); }

bool is_device_array(nb::handle object) { return is_instance(object, device_array_type); }

PackedArguments::PackedArguments(const nb::tuple& arguments,
                                 const std::vector<std::string>& parameters, Dialect dialect)
    : dialect_(dialect) {
  signature_.reserve(parameters.size());
  words_.reserve(5 * parameters.size());
  for (const nb::handle argument : arguments) {
    parameter_ = &parameters[signature_.size()];
    signature_.push_back(pack(argument, 0));
  }
  // The width of a Python float depends on the other arguments.
  if (rules_of(dialect, frontend::precision_for(signature_)).python_float().dtype == DType::Float32)
    for (const size_t at : python_floats_)
      words_[at] = std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(words_[at])));
}

void PackedArguments::refuse(PyObject* error, const std::string& problem) const {
  PyErr_SetString(error, concat("the argument '", *parameter_, "' ", problem).c_str());
  throw nb::python_error();
}

ArgumentType PackedArguments::pack(nb::handle argument, int depth) {
  PyObject* object = argument.ptr();
  if (is_instance(argument, numpy().ndarray)) return pack_array(argument);
  if (is_device_array(argument)) return pack_array(argument.attr("_memory"));
  if (is_instance(argument, numpy().generic)) return pack_numpy_scalar(argument);
  if (PyBool_Check(object)) {
    words_.push_back(object == Py_True ? 1 : 0);
    return {Kind::Scalar, DType::Bool};
  }
  if (PyLong_Check(object)) return pack_python_int(argument);
  if (PyFloat_Check(object)) {
    pack_python_float(PyFloat_AsDouble(object));
    return {Kind::Scalar, DType::Float64, true};
  }
  if (PyComplex_Check(object)) {
    pack_python_float(PyComplex_RealAsDouble(object));
    pack_python_float(PyComplex_ImagAsDouble(object));
    return {Kind::Scalar, DType::Complex128, true};
  }
  if (argument.is_none()) return {};
  if (!PyTuple_Check(object))
    refuse(PyExc_TypeError,
           concat("is of type ", class_name(argument),
                  "; kernels take NumPy arrays, device arrays, numbers, None and tuples of them"));
  if (depth == max_tuple_depth)
    refuse(PyExc_ValueError, concat("nests tuples more than ", max_tuple_depth, " deep"));
  ArgumentType tuple{Kind::Tuple};
  for (const nb::handle element : argument) tuple.elements.push_back(pack(element, depth + 1));
  return tuple;
}

void PackedArguments::pack_python_float(double number) {
  python_floats_.push_back(words_.size());
  words_.push_back(std::bit_cast<uint64_t>(number));
}

ArgumentType PackedArguments::pack_python_int(nb::handle argument) {
  const Int128 number = to_int128(argument).value_or(Int128{1} << 120);
  if (dialect_ == Dialect::Jax && !holds(DType::Int32, number))
    refuse(PyExc_OverflowError,
           "is a Python int that does not fit in int32; pass np.int64(...) instead");
  const bool is_signed = holds(DType::Int64, number);
  if (!is_signed && !holds(DType::UInt64, number))
    refuse(PyExc_OverflowError, "is an int that does not fit in 64 bits");
  words_.push_back(static_cast<uint64_t>(number));
  return {Kind::Scalar, is_signed ? DType::Int64 : DType::UInt64, is_signed};
}

std::pair<const Py_buffer&, DType> PackedArguments::view_of(nb::handle object) {
  View& view = views_.emplace_front();
  const bool has_view = PyObject_GetBuffer(object.ptr(), &view, PyBUF_RECORDS_RO) == 0;
  if (!has_view) PyErr_Clear();
  // A datetime or bytes scalar shows itself as an array of bytes.
  const bool is_disguised = has_view && view.ndim > 0 && !is_instance(object, numpy().ndarray);
  const std::optional<DType> dtype = has_view && !is_disguised ? dtype_of(view) : std::nullopt;
  // NumPy's buffers cannot describe it.
  if (!dtype && import_dtype(object.attr("dtype")) == DType::BFloat16)
    return {view_of(object.attr("view")("uint16")).first, DType::BFloat16};
  if (!dtype)
    refuse(PyExc_TypeError,
           concat("has the dtype ", text_of(object.attr("dtype")), "; kernels take ",
                  supported_dtypes(), ", in native byte order. Convert it with .astype()"));
  return {view, *dtype};
}

ArgumentType PackedArguments::pack_numpy_scalar(nb::handle scalar) {
  const auto [view, dtype] = view_of(scalar);
  const int part_size = size_of(component_of(dtype));
  for (int offset = 0; offset < size_of(dtype); offset += part_size)
    std::memcpy(&words_.emplace_back(), static_cast<const char*>(view.buf) + offset, part_size);
  return {Kind::Scalar, dtype};
}

ArgumentType PackedArguments::pack_array(nb::handle array) {
  if (is_masked_array(array))
    refuse(PyExc_ValueError,
           "is a masked array, and a kernel would ignore its mask; pass .filled() instead");
  const auto [view, dtype] = view_of(array);
  if (view.ndim > max_array_rank)
    refuse(PyExc_ValueError, concat("has ", view.ndim, " axes; the limit is ", max_array_rank));

  const std::span extents(view.shape, view.ndim);
  const std::span strides(view.strides, view.ndim);
  auto address_bits = reinterpret_cast<uint64_t>(view.buf);
  words_.push_back(address_bits);
  words_.insert(words_.end(), extents.begin(), extents.end());
  words_.insert(words_.end(), strides.begin(), strides.end());

  int64_t largest = view.len / view.itemsize;
  for (int axis = 0; axis < view.ndim; ++axis) {
    largest = std::max<int64_t>(largest, extents[axis]);
    if (extents[axis] > 1) address_bits |= strides[axis];
  }
  if (largest > max_array_size)
    refuse(PyExc_ValueError, "has more than 2**48 elements, which is the limit");
  if (view.len > 0 && address_bits % size_of(component_of(dtype)) != 0)
    refuse(PyExc_ValueError, "is an array whose elements are not aligned; pass a copy");
  return {Kind::Array,       dtype, false, static_cast<uint8_t>(view.ndim), layout_of(view),
          view.readonly == 0};
}

} // namespace ws::python
