#include "python/adapters.h"

#include "support/text.h"

namespace ws::python {
namespace {

bool shared_x64 = false;
thread_local std::optional<bool> own_x64;

} // namespace

nb::handle argument_converters() {
  static const nb::handle converters = nb::dict().release();
  return converters;
}

nb::object convert_argument(nb::handle object) {
  if (PyDict_Size(argument_converters().ptr()) == 0) return {};
  for (const nb::handle type : object.type().attr("__mro__"))
    if (const nb::handle convert = PyDict_GetItem(argument_converters().ptr(), type.ptr()))
      return convert(object);
  return {};
}

nb::object unwrap_jax_key(nb::handle object) {
  const nb::handle jax = PyDict_GetItemString(PyImport_GetModuleDict(), "jax");
  if (!jax || !nb::hasattr(object, "aval")) return nb::borrow(object);
  const std::string dtype = text_of(nb::getattr(object, "dtype", nb::none()));
  if (!dtype.starts_with("key<")) return nb::borrow(object);
  if (dtype != "key<fry>")
    throw nb::type_error(concat("a key must be Threefry's, not ", dtype).c_str());
  return jax.attr("random").attr("key_data")(object);
}

bool is_x64_enabled() { return own_x64.value_or(shared_x64); }
void set_x64(bool enabled) { shared_x64 = enabled; }
void override_x64(std::optional<bool> enabled) { own_x64 = enabled; }

} // namespace ws::python
