#include "python/captures.h"

#include "python/exceptions.h"
#include "python/kernel.h"
#include "python/namespaces.h"
#include "support/text.h"

namespace ws::python {
namespace {

using builtins::Static;
using builtins::Unusable;
using builtins::Value;
using frontend::Captured;

/// The copy becomes part of the compiled code.
constexpr int64_t max_captured_bytes = int64_t{16} << 20;

std::unordered_map<PyObject*, const builtins::Builtin*>& known_builtins() {
  static std::unordered_map<PyObject*, const builtins::Builtin*> known;
  return known;
}

Value unsupported_dtype(nb::handle dtype) {
  return Unusable{
      concat("the dtype ", text_of(numpy().dtype(dtype)), " is not supported in kernels"),
      concat("Use one of ", supported_dtypes(), ".")};
}

bool is_numpy_dtype(nb::handle object) {
  if (is_instance(object, numpy().dtype)) return true;
  // Not any subclass of np.generic: the abstract ones, such as np.floating, are no dtypes.
  return PyType_Check(object.ptr()) &&
         PySequence_Contains(numpy().scalar_types.ptr(), object.ptr()) == 1;
}

} // namespace

void register_builtin(nb::handle object, const builtins::Builtin& builtin) {
  known_builtins()[object.inc_ref().ptr()] = &builtin;
}

nb::object Captures::frozen(nb::handle owner, const std::string& name,
                            const std::function<nb::object()>& look) {
  const nb::tuple key =
      nb::make_tuple(reinterpret_cast<uintptr_t>(owner.ptr()), nb::str(name.c_str()));
  if (frozen_.contains(key)) return frozen_[key][1];
  nb::object found = look();
  if (found.is_valid()) frozen_[key] = nb::make_tuple(owner, found);
  return found;
}

std::optional<Captured> Captures::lookup(nb::handle owner, const std::string& name,
                                         const std::function<nb::object()>& look) {
  const nb::object found = frozen(owner, name, look);
  return found.is_valid() ? std::optional(import(found)) : std::nullopt;
}

Captured Captures::import_numpy_scalar(nb::handle scalar) {
  const std::optional<ElementType> element = import_element_type(scalar.attr("dtype"));
  if (!element) return unsupported_dtype(scalar.attr("dtype"));
  if (element->composite && !element->composite->is_time()) return constant_array(scalar);
  if (element->composite)
    return frontend::Typed{element->composite, {import(number_behind(scalar))}};
  auto number = std::get<frontend::Number>(import_literal(scalar.attr("item")()));
  number.dtype = element->dtype;
  return number;
}

/// Tuples, slices, members of enums, and subscripted templates.
std::optional<Captured> Captures::import_composed(nb::handle object, int depth) {
  if (depth == max_tuple_depth) return std::nullopt;
  const Composite* type = import_composite(object.type());
  if (type && !type->is_tuple()) return frontend::Typed{type, {import(number_behind(object))}};
  if (PyTuple_Check(object.ptr())) {
    std::vector<Captured> elements;
    for (const nb::handle element : nb::borrow<nb::tuple>(object))
      elements.push_back(import(element, depth + 1));
    return type ? Captured(frontend::Typed{type, elements}) : Captured(elements);
  }
  if (PySlice_Check(object.ptr())) {
    frontend::Typed slice{nullptr, {}};
    for (const char* bound : {"start", "stop", "step"})
      slice.parts.push_back(import(object.attr(bound), depth + 1));
    return slice;
  }
  if (!is_instance(object, callbacks().subscripted)) return std::nullopt;
  return frontend::Subscript{
      {import(object.attr("template"), depth + 1), import(object.attr("parameters"), depth + 1)}};
}

Captured Captures::import(nb::handle object, int depth) {
  PyObject* raw = object.ptr();
  if (const auto known = known_builtins().find(raw); known != known_builtins().end())
    return Value{Static{known->second}};
  if (is_instance(object, numpy().generic) && !PyUnicode_Check(raw))
    return import_numpy_scalar(object);
  if (std::optional<Captured> composed = import_composed(object, depth)) return *composed;
  if (object.is_none() || object.is(nb::ellipsis()) || PyLong_Check(raw) || PyFloat_Check(raw) ||
      PyUnicode_Check(raw) || PyBytes_Check(raw) || PyComplex_Check(raw))
    return import_literal(object);
  if (nb::isinstance<Composite>(object)) return Value{Static{nb::cast<const Composite*>(object)}};
  if (is_numpy_dtype(object)) {
    const std::optional<ElementType> element = import_element_type(object);
    if (!element) return unsupported_dtype(object);
    return Value{element->composite ? Static{element->composite} : Static{element->dtype}};
  }
  if (is_device_array(object)) return device_array(object);
  if (is_masked_array(object))
    return Value{Unusable{concat("a kernel cannot capture a ", class_name(object)),
                          "Pass a plain array, or pass it as an argument."}};
  if (is_instance(object, numpy().ndarray)) return constant_array(object);
  const nb::object meant = frozen(object, "()", [&] { return callbacks().as_captured(object); });
  return meant.is(object) ? Value{Static{host_object(object)}} : import(meant, depth);
}

Captured Captures::constant_array(nb::handle array) {
  if (const auto known = arrays_.find(array.ptr()); known != arrays_.end())
    return known->second.second;
  const std::optional<ElementType> element = import_element_type(array.attr("dtype"));
  if (!element) return unsupported_dtype(array.attr("dtype"));
  const auto size = nb::cast<int64_t>(array.attr("nbytes"));
  if (size > max_captured_bytes || nb::cast<int>(array.attr("ndim")) > max_array_rank)
    return Value{
        Unusable{concat("a captured array is limited to ", max_captured_bytes, " bytes and ",
                        max_array_rank, " axes; this one takes ", size, " bytes"),
                 "Pass it as an argument."}};

  const auto bytes =
      nb::borrow<nb::bytes>(frozen(array, "", [&] { return array.attr("tobytes")(); }));
  ir::Allocation memory{ir::Allocation::Space::Constant,
                        element->bytes(),
                        size / element->bytes(),
                        false,
                        {bytes.c_str(), bytes.size()}};
  frontend::ConstantArray copy{
      *element, {}, std::make_shared<const ir::Allocation>(std::move(memory))};
  for (const nb::handle extent : array.attr("shape"))
    copy.shape.push_back(nb::cast<int64_t>(extent));
  arrays_.try_emplace(array.ptr(), nb::borrow(array), copy);
  return copy;
}

Captured Captures::device_array(nb::handle array) {
  int64_t word = 0;
  size_t at = 0;
  for (; at < device_arrays.size() && !array.is(device_arrays[at]); ++at)
    word += 1 + 2 * (*device_array_types)[at].rank;
  if (at == device_arrays.size()) {
    const std::vector<std::string> name{PackedArguments::hidden_name};
    device_array_types->push_back(
        PackedArguments(nb::make_tuple(array), name, Dialect::Numba, nullptr).signature()[0]);
    device_arrays.append(array);
  }
  return frontend::HiddenArgument{(*device_array_types)[at], word};
}

builtins::Host Captures::host_object(nb::handle object) {
  auto& [owner, host] = hosts_[object.ptr()];
  if (host) return host;
  owner = nb::borrow(object);
  if (nb::isinstance<Kernel>(object)) return host = function(object);
  if (PyExceptionClass_Check(object.ptr())) return host = exception_class(object);
  return host = attributes_of(*this, object);
}

std::shared_ptr<const frontend::SourceFunction> Captures::function(nb::handle kernel) {
  const auto& definition = nb::cast<const Kernel&>(kernel);
  auto result = std::make_shared<frontend::SourceFunction>();
  result->tree = definition.tree;
  result->dialect = definition.dialect;
  result->takes_callers_dialect = nb::cast<bool>(kernel.attr("_takes_callers_rules"));
  // One with signatures was compiled, and so had its names frozen, when it was decorated.
  PyDict_Merge(frozen_.ptr(), kernel.attr("_frozen").ptr(), 0);
  for (const auto [name, value] : nb::cast<nb::dict>(kernel.attr("_defaults")()))
    result->defaults.emplace(text_of(name), import(value));
  result->declarations = definition.declarations;
  if (const nb::object rule = kernel.attr("_derivative_rule"); is_for_derivative && !rule.is_none())
    result->derivative_rule = host_object(rule);
  result->is_from_library =
      text_of(kernel.attr("py_func").attr("__module__")).starts_with("warpsmith.");
  functions.append(kernel.attr("py_func"));
  result->fastmath = definition.options.fastmath;
  result->names = free_names_of(*this, kernel.attr("py_func"));
  return result;
}

} // namespace ws::python
