#include "python/captures.h"

#include "python/exceptions.h"
#include "python/kernel.h"
#include "types/text.h"

#include <algorithm>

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

std::string attribute_text(nb::handle object, const char* name) {
  return text_of(nb::getattr(object, name, nb::str("")));
}

/// The attributes of a module or of any other object.
class Attributes final : public frontend::Namespace {
public:
  Attributes(Captures& captures, nb::handle object) : captures_(captures), object_(object) {}

  std::string describe() const override {
    const std::string name = attribute_text(object_, "__name__");
    if (PyModule_Check(object_.ptr())) return "the module " + name;
    if (name.empty()) return "an object of type " + class_name(object_);
    return PyCallable_Check(object_.ptr()) != 0 ? "the Python function " + name : name;
  }

  std::optional<Captured> lookup(const std::string& name) const override {
    if (!nb::hasattr(object_, name.c_str())) return std::nullopt;
    return captures_.import(object_.attr(name.c_str()));
  }

private:
  Captures& captures_;
  nb::handle object_;
};

/// The names that a Python function does not assign, in the order in which Python looks for them.
class FreeNames final : public frontend::Namespace {
public:
  FreeNames(Captures& captures, nb::object function)
      : captures_(captures), function_(std::move(function)) {}

  std::string describe() const override { return "a function's globals"; }

  std::optional<Captured> lookup(const std::string& name) const override {
    const nb::str key(name.c_str());
    const nb::object closed_over = function_.attr("__code__").attr("co_freevars");
    if (PySequence_Contains(closed_over.ptr(), key.ptr()) == 1) {
      const nb::object cell = function_.attr("__closure__")[closed_over.attr("index")(key)];
      if (!nb::hasattr(cell, "cell_contents")) return std::nullopt;
      return captures_.import(cell.attr("cell_contents"));
    }
    for (const char* scope : {"__globals__", "__builtins__"}) {
      const auto names = nb::borrow<nb::dict>(function_.attr(scope));
      if (names.contains(key)) return captures_.import(names[key]);
    }
    return std::nullopt;
  }

private:
  Captures& captures_;
  nb::object function_;
};

Value unsupported_dtype(nb::handle dtype) {
  return Unusable{
      concat("the dtype ", text_of(numpy().dtype(dtype)), " is not supported in kernels"),
      concat("Use one of ", supported_dtypes(), ".")};
}

Captured import_numpy_scalar(nb::handle scalar) {
  const std::optional<DType> dtype = import_dtype(scalar.attr("dtype"));
  if (!dtype) return unsupported_dtype(scalar.attr("dtype"));
  auto number = std::get<frontend::Number>(import_literal(scalar.attr("item")()));
  number.dtype = dtype;
  return number;
}

bool is_numpy_dtype(nb::handle object) {
  if (is_instance(object, numpy().dtype)) return true;
  // Not any subclass of np.generic: the abstract ones, such as np.floating, are no dtypes.
  return PyType_Check(object.ptr()) &&
         PySequence_Contains(numpy().scalar_types.ptr(), object.ptr()) == 1;
}

bool allocates_an_array(nb::handle object) {
  constexpr auto names =
      std::to_array<std::string_view>({"array", "arange", "empty", "empty_like", "full",
                                       "full_like", "ones", "ones_like", "zeros", "zeros_like"});
  return attribute_text(object, "__module__") == "numpy" &&
         std::ranges::find(names, attribute_text(object, "__name__")) != names.end();
}

} // namespace

void register_builtin(nb::handle object, const builtins::Builtin& builtin) {
  known_builtins()[object.inc_ref().ptr()] = &builtin;
}

Captured Captures::import(nb::handle object, int depth) {
  if (const auto known = known_builtins().find(object.ptr()); known != known_builtins().end())
    return Value{Static{known->second}};
  if (is_instance(object, numpy().generic)) return import_numpy_scalar(object);
  if (object.is_none() || PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr()) ||
      PyUnicode_Check(object.ptr()) || PyComplex_Check(object.ptr()))
    return import_literal(object);
  if (PyTuple_Check(object.ptr()) && depth < max_tuple_depth) {
    std::vector<Captured> elements;
    for (const nb::handle element : object) elements.push_back(import(element, depth + 1));
    return elements;
  }
  if (is_instance(object, nb::module_::import_("warpsmith._intrinsics").attr("Subscripted")) &&
      depth < max_tuple_depth)
    return frontend::Subscript{
        {import(object.attr("template"), depth + 1), import(object.attr("parameters"), depth + 1)}};
  if (is_numpy_dtype(object)) {
    const std::optional<DType> dtype = import_dtype(object);
    return dtype ? Value{Static{*dtype}} : unsupported_dtype(object);
  }
  if (is_masked_array(object) || is_device_array(object))
    return Value{Unusable{concat("a kernel cannot capture a ", class_name(object)),
                          "Pass a plain array, or pass it as an argument."}};
  if (is_instance(object, numpy().ndarray)) return constant_array(object);
  if (allocates_an_array(object))
    return Value{Unusable{
        concat("np.", attribute_text(object, "__name__"),
               " allocates memory, which a kernel cannot do"),
        "Use local.array(shape, dtype) or shared.array(shape, dtype), and fill it in a loop."}};
  return Value{Static{host_object(object)}};
}

Captured Captures::constant_array(nb::handle array) {
  if (const auto known = arrays_.find(array.ptr()); known != arrays_.end())
    return known->second.second;
  const std::optional<DType> dtype = import_dtype(array.attr("dtype"));
  if (!dtype) return unsupported_dtype(array.attr("dtype"));
  const auto size = nb::cast<int64_t>(array.attr("nbytes"));
  if (size > max_captured_bytes || nb::cast<int>(array.attr("ndim")) > max_array_rank)
    return Value{
        Unusable{concat("a captured array is limited to ", max_captured_bytes, " bytes and ",
                        max_array_rank, " axes; this one takes ", size, " bytes"),
                 "Pass it as an argument."}};

  const auto bytes = nb::borrow<nb::bytes>(array.attr("tobytes")());
  ir::Allocation memory{ir::Allocation::Space::Constant,
                        size_of(*dtype),
                        size / size_of(*dtype),
                        false,
                        {bytes.c_str(), bytes.size()}};
  frontend::ConstantArray copy{
      *dtype, {}, std::make_shared<const ir::Allocation>(std::move(memory))};
  for (const nb::handle extent : array.attr("shape"))
    copy.shape.push_back(nb::cast<int64_t>(extent));
  arrays_.try_emplace(array.ptr(), nb::borrow(array), copy);
  return copy;
}

builtins::Host Captures::host_object(nb::handle object) {
  auto& [owner, host] = hosts_[object.ptr()];
  if (host) return host;
  owner = nb::borrow(object);
  if (nb::isinstance<Kernel>(object)) return host = function(object);
  if (PyExceptionClass_Check(object.ptr())) return host = exception_class(object);
  return host = std::make_shared<Attributes>(*this, object);
}

std::shared_ptr<const frontend::SourceFunction> Captures::function(nb::handle kernel) {
  const auto& definition = nb::cast<const Kernel&>(kernel);
  auto result = std::make_shared<frontend::SourceFunction>();
  result->tree = definition.tree();
  result->dialect = definition.dialect();
  const nb::object defaults = kernel.attr("py_func").attr("__defaults__");
  if (!defaults.is_none())
    for (const nb::handle value : defaults) result->defaults.push_back(import(value));
  result->fastmath = definition.options().fastmath;
  result->names = std::make_shared<FreeNames>(*this, kernel.attr("py_func"));
  return result;
}

} // namespace ws::python
