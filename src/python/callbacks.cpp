#include "python/callbacks.h"

#include "ir/errors.h"

namespace ws::python {
namespace {

Callbacks registered;

void register_callbacks(const nb::kwargs& given) {
  const auto keep = [&](const char* name) { return nb::object(given[name]).release(); };
  registered = {.as_argument = keep("as_argument"),
                .as_captured = keep("as_captured"),
                .as_cuda_array = keep("as_cuda_array"),
                .as_stream = keep("as_stream"),
                .composite_of = keep("composite_of"),
                .member_of = keep("member_of"),
                .instead_of_calling = keep("instead_of_calling"),
                .overload_for = keep("overload_for"),
                .number_behind = keep("number_behind"),
                .find_libdevice = keep("find_libdevice"),
                .is_debugger_attached = keep("is_debugger_attached"),
                .new_session = keep("new_session"),
                .compile_error = keep("compile_error"),
                .device_error = keep("device_error"),
                .launch_error = keep("launch_error"),
                .type_promotion_error = keep("type_promotion_error"),
                .device_array = keep("device_array"),
                .subscripted = keep("subscripted")};
}

} // namespace

const Callbacks& callbacks() {
  if (!registered.subscripted)
    throw InternalError("the binding is used before its callbacks exist");
  return registered;
}

std::string libdevice_for(const std::string& architecture) {
  return architecture.starts_with("sm_") ? nb::bytes(callbacks().find_libdevice()).c_str() : "";
}

void bind_callbacks(nb::module_& module) { module.def("register_callbacks", register_callbacks); }

} // namespace ws::python
