// The private extension module `warpsmith._core`. Its Python face is python/warpsmith/_core.pyi.

#include "python/bind_kernels.h"
#include "python/bind_runtime.h"
#include "python/bind_types.h"
#include "python/captures.h"
#include "python/exceptions.h"
#include "python/gil.h"
#include "python/stepping.h"
#include "python/watching.h"
#include "xla/handler.h"
#include "xla/interruption.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace ws::python {
namespace {

bool raises_keyboard_interrupt() {
  const HeldGil held;
  const nb::module_ signal = nb::module_::import_("_signal");
  return signal.attr("getsignal")(signal.attr("SIGINT")).is(signal.attr("default_int_handler"));
}

void bind_builtins(nb::module_& module) {
  using builtins::Builtin;
  nb::class_<Builtin>(module, "Builtin")
      .def_prop_ro("module", [](const Builtin& builtin) { return std::string(builtin.module); })
      .def_ro("name", &Builtin::name)
      .def_ro("parameters", &Builtin::parameters)
      .def_prop_ro(
          "form",
          [](const Builtin& builtin) {
            return std::array{"function", "optional", "variadic", "variable", "template"}.at(
                static_cast<size_t>(builtin.form));
          })
      .def_ro("doc", &Builtin::doc)
      .def("represent_by",
           [](const Builtin& builtin, nb::handle object) { register_builtin(object, builtin); });
  module.def("builtin_table", builtins::builtin_table, nb::rv_policy::reference);
  module.def("mirrored_table", builtins::mirrored_table, nb::rv_policy::reference);
}

} // namespace
} // namespace ws::python

NB_MODULE(_core, module) { // NOLINT
  using namespace ws::python;
  // Kernels usually live in module globals until the process ends.
  nb::set_leak_warnings(false);
  // Now, rather than under a static's lock while another thread holds the GIL.
  numpy();
  prepare_for_exit();
  translate_exceptions();
  bind_callbacks(module);
  bind_runtime(module);
  bind_types(module);
  bind_kernels(module);
  bind_watching(module);
  bind_stepping(module);
  bind_builtins(module);
  ws::xla_ffi::stop_at_interrupts_if(raises_keyboard_interrupt);
  module.def("xla_handler",
             [](ws::runtime::DeviceKind kind) { return nb::capsule(ws::xla_ffi::handler(kind)); });
}
