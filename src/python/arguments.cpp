#include "python/arguments.h"

#include "frontend/frontend.h"
#include "python/numpy_objects.h"
#include "support/text.h"

#include <bit>

namespace ws::python {
namespace {

using Kind = ArgumentType::Kind;
using warpsmith::detail::pack_number;

/// Empty lists that keep their memory from one launch to the next. The GIL guards them.
template <typename Element> std::vector<Element>& spare() {
  static auto* const list = new std::vector<Element>;
  return *list;
}

template <typename... Elements> void swap_with_spares(std::vector<Elements>&... lists) {
  ((lists.clear(), lists.swap(spare<Elements>())), ...);
}

nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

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

Layout layout_of(std::span<const int64_t> strides, int64_t bytes) {
  if (strides.empty() || strides.back() == bytes) return Layout::RowMajor;
  return strides.front() == bytes ? Layout::ColumnMajor : Layout::Strided;
}

char order_of(std::span<const int64_t> extents, std::span<const int64_t> strides, int64_t bytes) {
  const auto is_dense = [&](bool is_last_fastest) {
    int64_t expected = bytes;
    for (size_t step = 0; step < extents.size(); ++step) {
      const size_t axis = is_last_fastest ? extents.size() - 1 - step : step;
      if (extents[axis] != 1 && strides[axis] != expected) return false;
      expected *= extents[axis];
    }
    return true;
  };
  return is_dense(true) ? 'C' : is_dense(false) ? 'F' : 'A';
}

} // namespace

bool is_device_array(nb::handle object) { return is_instance(object, callbacks().device_array); }

PackedArguments::PackedArguments(const nb::tuple& arguments,
                                 const std::vector<std::string>& parameters, Dialect dialect,
                                 const runtime::Stream* stream)
    : arguments_(arguments), dialect_(dialect), stream_(stream) {
  swap_with_spares(signature_, words_, python_floats_, arrays_);
  for (const nb::handle argument : arguments) {
    parameter_ = &parameters[signature_.size()];
    signature_.push_back(pack(argument, 0));
  }
  // The width of a Python float depends on the other arguments.
  if (!python_floats_.empty() &&
      rules_of(dialect, frontend::precision_for(signature_, is_x64_enabled()))
              .python_float()
              .dtype == DType::Float32)
    for (const size_t at : python_floats_)
      words_[at] = std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(words_[at])));
}

PackedArguments::~PackedArguments() {
  swap_with_spares(signature_, words_, python_floats_, arrays_);
}

void PackedArguments::add_hidden(nb::handle arrays) {
  parameter_ = &hidden_name;
  for (const nb::handle array : imports_.emplace_back(nb::borrow(arrays))) pack(array, 0);
}

nb::object PackedArguments::owners() const {
  nb::list all;
  all.append(arguments_);
  for (const nb::object& owner : imports_) all.append(owner);
  return all;
}

std::string PackedArguments::orders() const {
  std::string all;
  for (const ArrayArgument& array : arrays_) all += array.order;
  return all;
}

void PackedArguments::refuse(PyObject* error, const std::string& problem) const {
  PyErr_SetString(error, concat("the argument '", *parameter_, "' ", problem).c_str());
  throw nb::python_error();
}

ArgumentType PackedArguments::pack(nb::handle argument, int depth) {
  if (depth > max_tuple_depth)
    refuse(PyExc_ValueError,
           concat("nests tuples or conversions more than ", max_tuple_depth, " deep"));
  const nb::object converted = convert_argument(argument);
  if (!converted.is_valid()) return pack_plain(argument, depth);
  imports_.push_back(converted);
  return converted.type().is(argument.type()) ? pack_plain(converted, depth)
                                              : pack(converted, depth + 1);
}

ArgumentType PackedArguments::pack_adapter(nb::handle object, int depth) {
  if (nb::isinstance<ArgumentType>(object)) return pack_type(nb::cast<const ArgumentType&>(object));
  if (nb::isinstance<ReadOnly>(object)) {
    ArgumentType type = pack(nb::cast<const ReadOnly&>(object).array, depth + 1);
    if (type.kind == Kind::Array) type.writable = arrays_.back().writable = false;
    return type;
  }
  if (nb::isinstance<Constant>(object)) {
    constants_.push_back(nb::cast<const Constant&>(object).value);
    return {.kind = Kind::Constant, .constant = constants_.back().ptr()};
  }
  if (has_dlpack(object) || nb::hasattr(object, "__cuda_array_interface__") ||
      nb::hasattr(object, "aval"))
    return pack_foreign_array(imports_.emplace_back(unwrap_jax_key(object)));
  if (const Composite* type = import_composite(object.type());
      type && type->kind == Composite::Kind::Enum)
    return pack_wrapped_number(object, *type);
  const nb::object adapted = callbacks().as_argument(object);
  return adapted.is_none() ? pack_foreign_array(object)
                           : pack(imports_.emplace_back(adapted), depth + 1);
}

ArgumentType PackedArguments::pack_type(const ArgumentType& type) {
  can_launch_ = false;
  const char order = type.layout == Layout::Strided    ? 'A'
                     : type.layout == Layout::RowMajor ? 'C'
                                                       : 'F';
  if (type.kind == Kind::Array) arrays_.push_back({parameter_, 0, {}, type.writable, true, order});
  return type;
}

ArgumentType PackedArguments::pack_wrapped_number(nb::handle object, const Composite& type) {
  ArgumentType number = pack_plain(imports_.emplace_back(number_behind(object)), 0);
  number.composite = &type;
  return number;
}

ArgumentType PackedArguments::pack_plain(nb::handle argument, int depth) {
  PyObject* object = argument.ptr();
  if (is_instance(argument, numpy().ndarray)) return pack_numpy_array(argument);
  if (is_device_array(argument)) return pack_device_array(argument);
  if (is_instance(argument, numpy().generic)) return pack_numpy_scalar(argument);
  if (PyBool_Check(object)) {
    pack_number(words_, object == Py_True);
    return {Kind::Scalar, DType::Bool};
  }
  if (PyLong_Check(object)) {
    const Composite* type = PyLong_CheckExact(object) ? nullptr : import_composite(argument.type());
    return type ? pack_wrapped_number(argument, *type) : pack_python_int(argument);
  }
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
  if (!PyTuple_Check(object)) return pack_adapter(argument, depth);
  ArgumentType tuple{Kind::Tuple};
  if (!PyTuple_CheckExact(object)) tuple.composite = import_composite(argument.type());
  for (const nb::handle element : nb::borrow<nb::tuple>(argument))
    tuple.elements.push_back(pack(element, depth + 1));
  return tuple;
}

void PackedArguments::pack_python_float(double number) {
  python_floats_.push_back(words_.size());
  pack_number(words_, number);
}

ArgumentType PackedArguments::pack_python_int(nb::handle argument) {
  const Int128 number = to_int128(argument).value_or(Int128{1} << 120);
  if (dialect_ == Dialect::Jax && !holds(DType::Int32, number)) {
    // A typed literal says how wide it is.
    const bool is_wide =
        is_x64_enabled() || text_of(nb::getattr(argument, "dtype", nb::none())) == "int64";
    if (!is_wide || !holds(DType::Int64, number))
      refuse(PyExc_OverflowError,
             concat("is a Python int that does not fit in ",
                    is_wide ? "int64; pass np.uint64" : "int32; pass np.int64", "(...) instead"));
  }
  const bool is_signed = holds(DType::Int64, number);
  if (!is_signed && !holds(DType::UInt64, number))
    refuse(PyExc_OverflowError, "is an int that does not fit in 64 bits");
  pack_number(words_, static_cast<uint64_t>(number));
  return {Kind::Scalar, is_signed ? DType::Int64 : DType::UInt64, is_signed};
}

std::pair<const Py_buffer&, ElementType> PackedArguments::view_of(nb::handle object) {
  View& view = views_.emplace_front();
  const bool has_view = PyObject_GetBuffer(object.ptr(), &view, PyBUF_RECORDS_RO) == 0;
  if (!has_view) PyErr_Clear();
  // A datetime or bytes scalar shows itself as an array of bytes.
  const bool is_disguised = has_view && view.ndim > 0 && !is_instance(object, numpy().ndarray);
  if (const std::optional<DType> dtype = has_view && !is_disguised ? dtype_of(view) : std::nullopt)
    return {view, {*dtype}};

  // NumPy's buffers cannot describe every dtype, but need not be asked to.
  const std::optional<ElementType> element = import_element_type(object.attr("dtype"));
  if (!element)
    refuse(
        PyExc_TypeError,
        concat("has the dtype ", text_of(object.attr("dtype")), "; kernels take ",
               supported_dtypes(),
               ", times, and records of these, in native byte order. Convert it with .astype()"));
  if (!element->composite)
    return {view_of(object.attr("view")(name_of(unsigned_of(element->dtype)).data())).first,
            *element};
  if (!has_view && PyObject_GetBuffer(object.ptr(), &view, PyBUF_STRIDES) != 0)
    throw nb::python_error();
  return {view, *element};
}

ArgumentType PackedArguments::pack_numpy_scalar(nb::handle scalar) {
  if (const auto plain = as_plain_scalar(scalar)) {
    pack_number(words_, plain->second);
    return {Kind::Scalar, plain->first};
  }
  if (PyUnicode_Check(scalar.ptr())) return pack_adapter(scalar, 0);
  const auto [view, element] = view_of(scalar);
  if (element.composite && element.composite->is_time())
    return pack_wrapped_number(scalar, *element.composite);
  // A record is a reference, which its buffer always calls read-only.
  if (element.composite)
    return pack_array(view.buf, element, {}, {},
                      element.composite->kind == Composite::Kind::Record &&
                          nb::cast<bool>(scalar.attr("flags").attr("writeable")));
  const DType dtype = element.dtype;
  const int part_size = size_of(component_of(dtype));
  for (int offset = 0; offset < size_of(dtype); offset += part_size)
    warpsmith::detail::pack_bytes(words_, static_cast<const char*>(view.buf) + offset, part_size);
  return {Kind::Scalar, dtype};
}

ArgumentType PackedArguments::pack_numpy_array(nb::handle array) {
  if (const std::optional<PlainArray> plain = as_plain_array(array))
    return pack_array(plain->data, {plain->dtype}, plain->extents, plain->strides, plain->writable);
  if (is_masked_array(array))
    refuse(PyExc_ValueError,
           "is a masked array, and a kernel would ignore its mask; pass .filled() instead");
  const auto [view, element] = view_of(array);
  const auto rank = static_cast<size_t>(view.ndim);
  return pack_array(view.buf, element, {view.shape, rank}, {view.strides, rank},
                    view.readonly == 0);
}

ArgumentType PackedArguments::pack_device_array(nb::handle array) {
  static const nb::handle memory = interned("_memory");
  static const nb::handle buffer = interned("_buffer");
  ArgumentType type = pack_numpy_array(array.attr(memory));
  ArrayArgument& packed = arrays_.back();
  packed.buffer = nb::cast<runtime::Buffer*>(array.attr(buffer));
  packed.device = &packed.buffer->device();
  return type;
}

ArgumentType PackedArguments::pack_foreign_array(nb::handle object) {
  const bool is_dlpack = has_dlpack(object);
  if (!is_dlpack && !nb::hasattr(object, "__cuda_array_interface__"))
    refuse(
        PyExc_TypeError,
        concat(
            "is of type ", class_name(object),
            "; kernels take arrays, numbers, None, enums, decorated functions and tuples of them"));
  ForeignArray foreign;
  try {
    if (is_dlpack) foreign = import_dlpack(object, stream_);
    else foreign.owner = callbacks().as_cuda_array(object, false);
  } catch (const nb::builtin_exception& error) {
    refuse(PyExc_TypeError, concat("cannot be used: ", error.what()));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    refuse(PyExc_TypeError, concat("cannot be used: ", text_of(error.value())));
  }
  imports_.push_back(foreign.owner);
  ArgumentType type = is_dlpack ? pack_array(foreign.data, {foreign.dtype}, foreign.extents,
                                             foreign.strides, foreign.writable)
                                : pack_device_array(foreign.owner);
  ArrayArgument& packed = arrays_.back();
  packed.stream = is_dlpack ? foreign.stream : packed.buffer->last_stream();
  packed.is_current_stream = foreign.is_current_stream || (!is_dlpack && packed.stream->handle());
  if (foreign.is_tensor) packed.tensor = object;
  if (packed.stream) packed.device = &packed.stream->device();
  return type;
}

ArgumentType PackedArguments::pack_array(void* data, ElementType element,
                                         std::span<const int64_t> extents,
                                         std::span<const int64_t> strides, bool writable) {
  if (extents.size() > max_array_rank)
    refuse(PyExc_ValueError,
           concat("has ", extents.size(), " axes; the limit is ", max_array_rank));
  auto address_bits = reinterpret_cast<uint64_t>(data);
  runtime::ByteRange bytes{static_cast<char*>(data), static_cast<char*>(data) + element.bytes()};
  Int128 size = 1;
  bool is_too_long = false;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    size = std::min<Int128>(size * extents[axis], max_array_size + 1);
    is_too_long |= extents[axis] > max_array_size;
    if (extents[axis] <= 1) continue;
    address_bits |= strides[axis];
    (strides[axis] < 0 ? bytes.first : bytes.end) += strides[axis] * (extents[axis] - 1);
  }
  if (is_too_long || size > max_array_size)
    refuse(PyExc_ValueError, "has more than 2**48 elements, which is the limit");
  if (size == 0) bytes.end = bytes.first;
  if (size > 0 && address_bits % element.alignment() != 0)
    refuse(PyExc_ValueError, "is an array whose elements are not aligned; pass a copy");

  // A complex64 moves as one word.
  const bool is_aligned_for_gpus =
      size == 0 || element.dtype != DType::Complex64 || address_bits % 8 == 0;
  const char order = size == 0 ? 'C' : order_of(extents, strides, element.bytes());
  arrays_.push_back({parameter_, words_.size(), bytes, writable, is_aligned_for_gpus, order});
  warpsmith::detail::pack_array(words_, data, extents, strides);
  return {.kind = Kind::Array,
          .dtype = element.dtype,
          .rank = static_cast<uint8_t>(extents.size()),
          .layout = layout_of(strides, element.bytes()),
          .writable = writable,
          .composite = element.composite};
}

} // namespace ws::python
