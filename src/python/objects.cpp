#include "python/objects.h"

#include "support/text.h"

namespace ws::python {

const NumPy& numpy() {
  static const NumPy classes = [] {
    const nb::module_ module = nb::module_::import_("numpy");
    const auto keep = [&](const char* name) { return nb::object(module.attr(name)).release(); };
    NumPy found{keep("ndarray"), keep("generic"), keep("dtype"),
                module.attr("sctypeDict").attr("values")().release()};
    using enum DType;
    for (const DType dtype :
         {Float32, Float64, Int32, Int64, UInt32, UInt64, Float16, Int8, Int16, UInt8, UInt16})
      found.real_scalars.emplace_back(keep(std::string(name_of(dtype)).c_str()), dtype);
    return found;
  }();
  return classes;
}

std::string text_of(nb::handle object) {
  const auto bytes =
      nb::borrow<nb::bytes>(nb::str(object).attr("encode")("utf-8", "backslashreplace"));
  return {bytes.c_str(), bytes.size()};
}

std::string class_name(nb::handle object) { return text_of(object.type().attr("__name__")); }

bool is_instance(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

bool is_masked_array(nb::handle array) {
  return is_instance(array, numpy().ndarray) && !array.type().is(numpy().ndarray) &&
         is_instance(array, nb::module_::import_("numpy.ma").attr("MaskedArray"));
}

std::optional<Int128> to_int128(nb::handle integer) {
  int overflow = 0;
  const long long small = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) return small;
  if (nb::cast<size_t>(integer.attr("bit_length")()) > 120) return std::nullopt;
  const Int128 high = nb::cast<int64_t>(integer >> nb::int_(64));
  return high << 64 | PyLong_AsUnsignedLongLongMask(integer.ptr());
}

nb::object to_python(const frontend::Number& number) {
  if (const auto* real = std::get_if<double>(&number.value)) return nb::float_(*real);
  if (const auto* z = std::get_if<std::complex<double>>(&number.value))
    return nb::steal(PyComplex_FromDoubles(z->real(), z->imag()));
  if (const auto* truth = std::get_if<bool>(&number.value)) return nb::bool_(*truth);
  return nb::int_(nb::str(to_string(std::get<Int128>(number.value)).c_str()));
}

frontend::Captured import_literal(nb::handle object) {
  using builtins::Unusable;
  using builtins::Value;
  if (object.is_none()) return Value{};
  if (PyBool_Check(object.ptr())) return frontend::Number{object.ptr() == Py_True};
  if (PyFloat_Check(object.ptr())) return frontend::Number{PyFloat_AsDouble(object.ptr())};
  if (PyComplex_Check(object.ptr()))
    return frontend::Number{
        std::complex(PyComplex_RealAsDouble(object.ptr()), PyComplex_ImagAsDouble(object.ptr()))};
  if (PyUnicode_Check(object.ptr())) return Value{builtins::Static{text_of(object)}};
  if (PyBytes_Check(object.ptr())) {
    const auto bytes = nb::borrow<nb::bytes>(object);
    const auto count = static_cast<int64_t>(bytes.size());
    const auto memory = std::make_shared<const ir::Allocation>(ir::Allocation{
        ir::Allocation::Space::Constant, 1, count, false, {bytes.c_str(), bytes.size()}});
    if (nb::cast<bool>(object.attr("isascii")()))
      return Value{builtins::Static{builtins::Bytes{memory}}};
    return frontend::ConstantArray{{DType::UInt8}, {count}, memory};
  }
  if (object.is(nb::ellipsis())) return Value{builtins::Static{builtins::Ellipsis{}}};
  if (!PyLong_Check(object.ptr()))
    return Value{
        Unusable{concat("a value of type ", class_name(object), " is not supported in kernels"),
                 "Use numbers."}};
  if (const std::optional<Int128> integer = to_int128(object)) return frontend::Number{*integer};
  return Value{Unusable{"this integer does not fit in 64 bits", "Write it as a float."}};
}

std::optional<DType> import_dtype(nb::handle object) {
  const nb::object dtype = numpy().dtype(object);
  // A record's text is slow to make.
  return dtype.attr("names").is_none() ? find_dtype(text_of(dtype)) : std::nullopt;
}

const Composite* import_composite(nb::handle type) {
  const nb::object found = callbacks().composite_of(type);
  return found.is_none() ? nullptr : nb::cast<const Composite*>(found);
}

std::optional<ElementType> import_element_type(nb::handle object) {
  if (nb::isinstance<Composite>(object))
    return ElementType{.composite = nb::cast<const Composite*>(object)};
  if (const std::optional<DType> dtype = import_dtype(object)) return ElementType{*dtype};
  const Composite* composite = import_composite(numpy().dtype(object));
  return composite ? std::optional(ElementType{.composite = composite}) : std::nullopt;
}

nb::object number_behind(nb::handle object) { return callbacks().number_behind(object); }

std::string supported_dtypes() {
  const auto wide = std::span(dtype_table).first(static_cast<size_t>(DType::Complex128) + 1);
  return comma_separated(wide, [](const DTypeInfo& entry) { return entry.name; }) +
         " and the narrow types of ml_dtypes";
}

} // namespace ws::python
