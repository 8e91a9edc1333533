// The private extension module `warpsmith._core`. Its Python face is python/warpsmith/_core.pyi.

#include "python/bind_runtime.h"
#include "python/bind_types.h"
#include "python/captures.h"
#include "python/exceptions.h"
#include "python/kernel.h"
#include "python/syntax_import.h"
#include "python/xla_handler.h"
#include "runtime/settings.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

namespace ws::python {
namespace {

/// `kernel[grid, block]`, waiting for its arguments.
struct Launcher {
  nb::object self;
  Kernel* kernel;
  LaunchConfig config;

  /// A launcher kept in a global is part of a cycle, through its function's globals.
  static int traverse(PyObject* object, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(object));
    if (nb::inst_ready(object)) Py_VISIT(nb::inst_ptr<Launcher>(object)->self.ptr());
    return 0;
  }
};

int max_lanes() {
  const int lanes =
      runtime::count_from_environment("WARPSMITH_LANES", warp_size).value_or(warp_size);
  if (lanes == 2 || (lanes & (lanes - 1)) != 0)
    throw std::invalid_argument("WARPSMITH_LANES must be 1, 4, 8, 16 or 32");
  return lanes;
}

void construct_kernel(Kernel* kernel, nb::handle parsed, bool numba_rules, bool device,
                      bool boundscheck, bool fuse, bool fastmath, bool opt, bool debug,
                      bool lineinfo, int max_registers) {
  const nb::object definition = parsed.attr("definition");
  Source source{text_of(parsed.attr("path")),
                text_of(nb::getattr(definition, "name", nb::str("<lambda>"))),
                nb::cast<int>(parsed.attr("first_line"))};
  for (const nb::handle line : parsed.attr("lines")) source.lines.push_back(text_of(line));
  frontend::syntax::Function tree =
      import_function(definition, std::make_shared<const Source>(std::move(source)),
                      nb::cast<int>(parsed.attr("line_offset")));
  new (kernel)
      Kernel(std::move(tree), numba_rules ? Dialect::Numba : Dialect::Jax, device,
             {boundscheck, fuse, fastmath, opt, debug, lineinfo, max_registers, max_lanes()});
}

std::unique_ptr<Compilation> compile_kernel(nb::handle self, const nb::tuple& arguments,
                                            const std::string& target, nb::handle block) {
  const std::optional<Dim3> shape =
      block.is_none() ? std::nullopt : std::optional(parse_block(block));
  return unless_python_exits(
      [&] { return nb::cast<Kernel&>(self).compilation(self, arguments, {target, shape}); });
}

void bind_kernels(nb::module_& module) {
  static const std::array<PyType_Slot, 2> slots{
      {{Py_tp_traverse, reinterpret_cast<void*>(&Launcher::traverse)}, {}}};
  const auto as_tuple = [](const Dim3& extents) {
    return nb::make_tuple(extents[0], extents[1], extents[2]);
  };
  nb::class_<Launcher>(module, "Launcher", nb::type_slots(slots.data()))
      .def_prop_ro("griddim",
                   [=](const Launcher& launcher) { return as_tuple(launcher.config.shape.grid); })
      .def_prop_ro("blockdim",
                   [=](const Launcher& launcher) { return as_tuple(launcher.config.shape.block); })
      .def("__reduce__",
           [=](const Launcher& launcher) {
             if (launcher.config.stream)
               throw nb::type_error("a launch on a stream cannot be pickled");
             const LaunchShape& shape = launcher.config.shape;
             return nb::make_tuple(
                 nb::module_::import_("operator").attr("getitem"),
                 nb::make_tuple(launcher.self,
                                nb::make_tuple(as_tuple(shape.grid), as_tuple(shape.block), 0,
                                               shape.dynamic_shared_bytes)));
           })
      .def("__call__",
           [](const Launcher& launcher, const nb::args& arguments, const nb::kwargs& named) {
             if (!named.empty()) throw nb::type_error("a kernel takes its arguments by position");
             unless_python_exits(
                 [&] { launcher.kernel->launch(launcher.self, launcher.config, arguments); });
           });

  nb::class_<Kernel>(module, "Kernel")
      .def("__init__", construct_kernel)
      .def("_completed",
           [](nb::handle self, const nb::tuple& arguments) {
             return nb::cast<Kernel&>(self).completed(self, arguments);
           })
      .def_rw("_can_be_watched", &Kernel::can_be_watched)
      .def_rw("_is_declared", &Kernel::is_declared)
      .def("_max_resident_blocks",
           [](nb::handle self, const nb::tuple& arguments, nb::handle block, int64_t shared_bytes) {
             return nb::cast<Kernel&>(self).max_resident_blocks(self, arguments, parse_block(block),
                                                                shared_bytes);
           })
      .def(
          "__getitem__",
          [](nb::handle self, nb::handle subscript) {
            return Launcher{nb::borrow(self), nb::cast<Kernel*>(self),
                            parse_launch_config(subscript)};
          },
          nb::arg().none());
  module.def("copy_host_arrays_always", [](bool always) { Kernel::all_copy_host_arrays = always; });
}

void bind_compilations(nb::module_& module) {
  using compiler::ObjectBuilder;
  nb::class_<ObjectBuilder>(module, "ObjectBuilder")
      .def(nb::init())
      .def("add",
           [](ObjectBuilder& object, const std::string& symbol, const Compilation& code,
              bool is_dense, const nb::list& blocks) {
             std::vector<Dim3> shapes;
             for (const nb::handle block : blocks) shapes.push_back(parse_block(block));
             code.add_to(object, symbol, is_dense, shapes);
           })
      .def("link", [](const ObjectBuilder& object) {
        const std::string bytes = object.link();
        return nb::bytes(bytes.data(), bytes.size());
      });
  nb::class_<Compilation>(module, "Compilation")
      .def("module", &Compilation::module)
      .def("entry_name", &Compilation::entry_name)
      .def("result", &Compilation::result)
      .def("syncs_grid", &Compilation::syncs_grid)
      .def("ir_text", &Compilation::ir_text)
      .def("llvm", [](const Compilation& self) { return self.generate(codegen::Output::Llvm); })
      .def("as_function",
           [](const Compilation& self, const std::string& symbol, bool is_like_c, bool as_llvm) {
             return self.generate_function(
                 as_llvm ? codegen::Output::Llvm : codegen::Output::Assembly, symbol, is_like_c);
           })
      .def("binary", [](const Compilation& self) { return self.generate(codegen::Output::Object); })
      .def("assembly",
           [](const Compilation& self) { return self.generate(codegen::Output::Assembly); });
  module.def("compile", compile_kernel, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("check_target", [](const std::string& target) {
    if (target != "cpu") codegen::vendor_of(target);
  });
  module.def("architecture_for", codegen::architecture_for);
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
  bind_runtime(module);
  bind_types(module);
  bind_kernels(module);
  bind_compilations(module);
  bind_watching(module);
  bind_builtins(module);
  module.def("xla_handler",
             [](ws::runtime::DeviceKind kind) { return nb::capsule(xla_handler(kind)); });
  module.def("register_device_array", register_device_array);
}
