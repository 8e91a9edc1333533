#include "python/namespaces.h"

#include "support/text.h"

#include <algorithm>

namespace ws::python {
namespace {

using frontend::Captured;

std::string attribute_text(nb::handle object, const char* name) {
  return text_of(nb::getattr(object, name, nb::str("")));
}

std::vector<std::string> texts_of(nb::handle iterable) {
  std::vector<std::string> all;
  for (const nb::handle item : iterable) all.push_back(text_of(item));
  return all;
}

/// A tuple of its kind and its particulars, from which `_overloads.py` makes Numba's type.
nb::tuple type_description(const builtins::Value& value) {
  const auto text = [](std::string_view name) { return nb::str(name.data(), name.size()); };
  if (const auto* number = value.as<builtins::Scalar>())
    return nb::make_tuple("number", text(name_of(number->type.dtype)));
  if (const auto* array = value.as<builtins::Array>(); array && !array->composite)
    return nb::make_tuple("array", text(name_of(array->dtype)), array->extents.size());
  if (const auto* dtype = value.as_static<DType>())
    return nb::make_tuple("dtype", text(name_of(*dtype)));
  if (const auto* string = value.as_static<std::string>())
    return nb::make_tuple("string", text(*string));
  if (!value.as<builtins::Tuple>()) return nb::make_tuple("other", text(describe(value)));
  nb::list all;
  all.append("tuple");
  for (const builtins::Value& element : elements_of(value)) all.append(type_description(element));
  return nb::tuple(all);
}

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
    return captures_.lookup(object_, name,
                            [&] { return nb::getattr(object_, name.c_str(), nb::handle()); });
  }

  std::optional<Captured> item(const std::string& key) const override {
    return captures_.lookup(object_, "[" + key, [&] {
      nb::object found = nb::steal(PyMapping_GetItemString(object_.ptr(), key.c_str()));
      PyErr_Clear();
      return found;
    });
  }

  std::vector<std::string> names() const override {
    return texts_of(nb::module_::import_("builtins").attr("dir")(object_));
  }

  std::string qualified_name() const override {
    if (!PyType_Check(object_.ptr())) return {};
    return concat(attribute_text(object_, "__module__"), ".", attribute_text(object_, "__name__"));
  }

  std::string instead_of_calling() const override {
    return text_of(callbacks().instead_of_calling(object_));
  }

  Captured overload_for(const builtins::Arguments& given,
                        const std::vector<std::string>& keywords) const override {
    nb::list names;
    for (const std::string& keyword : keywords) names.append(nb::str(keyword.c_str()));
    const nb::object found = callbacks().overload_for(
        object_, type_description(builtins::Tuple{given}), nb::tuple(names));
    if (!nb::isinstance<nb::str>(found)) return captures_.import(found);
    return builtins::Value{builtins::Unusable{
        text_of(found), "Give the overload a plain Python function for these types."}};
  }

private:
  Captures& captures_;
  nb::handle object_;
};

class FreeNames final : public frontend::Namespace {
public:
  FreeNames(Captures& captures, nb::object function)
      : captures_(captures), function_(std::move(function)) {}

  std::string describe() const override { return "a function's globals"; }

  std::optional<Captured> lookup(const std::string& name) const override {
    return captures_.lookup(function_, name, [&] { return find(nb::str(name.c_str())); });
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> all = texts_of(function_.attr("__globals__"));
    std::ranges::copy(texts_of(function_.attr("__builtins__")), std::back_inserter(all));
    return all;
  }

  std::optional<frontend::Member> member(const Composite* type,
                                         const std::string& name) const override {
    const nb::object found =
        callbacks().member_of(nb::cast(type, nb::rv_policy::reference), nb::str(name.c_str()));
    if (found.is_none()) return std::nullopt;
    return frontend::Member{static_cast<frontend::Member::Kind>(nb::cast<int>(found[0])),
                            captures_.import(nb::object(found[1]))};
  }

private:
  nb::object find(const nb::str& key) const {
    const nb::object closed_over = function_.attr("__code__").attr("co_freevars");
    if (PySequence_Contains(closed_over.ptr(), key.ptr()) == 1)
      return nb::getattr(function_.attr("__closure__")[closed_over.attr("index")(key)],
                         "cell_contents", nb::handle());
    for (const char* scope : {"__globals__", "__builtins__"}) {
      const auto names = nb::borrow<nb::dict>(function_.attr(scope));
      if (names.contains(key)) return names[key];
    }
    return {};
  }

  Captures& captures_;
  nb::object function_;
};

} // namespace

std::shared_ptr<const frontend::Namespace> attributes_of(Captures& captures, nb::handle object) {
  return std::make_shared<Attributes>(captures, object);
}

std::shared_ptr<const frontend::Namespace> free_names_of(Captures& captures, nb::object function) {
  return std::make_shared<FreeNames>(captures, std::move(function));
}

} // namespace ws::python
