#include "python/bind_kernels.h"

#include "compiler/ahead_of_time.h"
#include "ir/printer.h"
#include "python/bind_derivatives.h"
#include "python/compiling.h"
#include "python/kernel.h"
#include "python/syntax_import.h"
#include "python/trials.h"
#include "runtime/devices.h"
#include "support/settings.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace ws::python {
namespace {

using codegen::Output;
using compiler::Compilation;
using compiler::Specialization;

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
  const int lanes = count_from_environment("WARPSMITH_LANES", warp_size).value_or(warp_size);
  if (lanes == 2 || (lanes & (lanes - 1)) != 0)
    throw std::invalid_argument("WARPSMITH_LANES must be 1, 4, 8, 16 or 32");
  return lanes;
}

void construct_kernel(Kernel* kernel, nb::handle parsed, bool numba_rules, bool device,
                      bool boundscheck, bool fuse, bool fastmath, bool opt, bool debug,
                      bool lineinfo, int max_registers, const std::array<int, 3>& bounds,
                      const std::vector<bool>& is_constexpr) {
  const nb::object definition = parsed.attr("definition");
  Source source{text_of(parsed.attr("path")),
                text_of(nb::getattr(definition, "name", nb::str("<lambda>"))),
                nb::cast<int>(parsed.attr("first_line"))};
  for (const nb::handle line : parsed.attr("lines")) source.lines.push_back(text_of(line));
  frontend::syntax::Function tree =
      import_function(definition, std::make_shared<const Source>(std::move(source)),
                      nb::cast<int>(parsed.attr("line_offset")));
  tree.is_constexpr = is_constexpr;
  new (kernel) Kernel(std::move(tree), numba_rules ? Dialect::Numba : Dialect::Jax, device,
                      {boundscheck,
                       fuse,
                       fastmath,
                       opt,
                       debug,
                       lineinfo,
                       max_registers,
                       max_lanes(),
                       {bounds[0], bounds[1], bounds[2]}});
}

/// `work` must own all that it uses.
nb::bytes compiled(const Compilation& compilation,
                   std::function<std::string(const Compilation&)> work) {
  const auto result = std::make_shared<std::string>();
  compile_without_gil(compilation.kernel->code, [compilation, result, work = std::move(work)] {
    *result = work(compilation);
  });
  const std::string& code = *result;
  return nb::bytes(code.data(), code.size());
}

void bind_launchers(nb::module_& module) {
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
           [=](const Launcher& launcher, const nb::args& arguments, const nb::kwargs& named) {
             const auto& [shape, stream] = launcher.config;
             if (const nb::handle tape = current_tape(); tape && launcher.kernel->can_be_watched)
               return void(tape(launcher.self,
                                nb::make_tuple(as_tuple(shape.grid), as_tuple(shape.block),
                                               stream ? nb::cast(*stream) : nb::int_(0),
                                               shape.dynamic_shared_bytes),
                                arguments, named));
             unless_python_exits([&] {
               launcher.kernel->launch(launcher.self, launcher.config, arguments, named);
             });
           });
}

void bind_kernel_class(nb::module_& module) {
  // It is a slot rather than a method, since torch.compile goes round in circles on nanobind's.
  static const nb::handle subscript =
      nb::cpp_function(
          [](nb::handle self, nb::handle config) {
            return Launcher{nb::borrow(self), nb::cast<Kernel*>(self), parse_launch_config(config)};
          },
          nb::arg(), nb::arg().none())
          .release();
  const binaryfunc call_subscript = [](PyObject* self, PyObject* config) {
    return PyObject_CallFunctionObjArgs(subscript.ptr(), self, config, nullptr);
  };
  static const std::array<PyType_Slot, 2> slots{
      {{Py_mp_subscript, reinterpret_cast<void*>(call_subscript)}, {}}};
  nb::class_<Kernel>(module, "Kernel", nb::type_slots(slots.data()))
      .def("__init__", construct_kernel)
      .def(
          "_completed",
          [](nb::handle self, const nb::tuple& arguments, nb::handle named) {
            return nb::cast<Kernel&>(self).completed(self, arguments, named);
          },
          nb::arg(), nb::arg() = nb::dict())
      .def_rw("_can_be_watched", &Kernel::can_be_watched)
      .def("_add_declaration",
           [](nb::handle self, const nb::tuple& arguments, const nb::tuple& results) {
             nb::cast<Kernel&>(self).declare(self, arguments, results);
           })
      .def(
          "_typed_for",
          [](nb::handle self, const nb::tuple& arguments, nb::handle named) {
            auto& kernel = nb::cast<Kernel&>(self);
            return unless_python_exits([&] {
              PackedArguments packed = kernel.pack(self, arguments, named, nullptr);
              return kernel.specialization_for(self, packed).shared_from_this();
            });
          },
          nb::arg(), nb::arg() = nb::dict())
      .def("_assume_launch",
           [](nb::handle self, Compilation& compilation, const nb::tuple& arguments) {
             unless_python_exits(
                 [&] { nb::cast<Kernel&>(self).assume_launch(self, compilation, arguments); });
           });
  module.def("copy_host_arrays_always", [](bool always) { Kernel::all_copy_host_arrays = always; });
}

void bind_specializations(nb::module_& module) {
  const auto compile = [](const Specialization& self, const std::string& target, nb::handle block) {
    const std::optional<Dim3> shape =
        block.is_none() ? std::nullopt : std::optional(parse_block(block));
    if (shape) self.options.bounds.check(*shape);
    return Compilation{self.shared_from_this(),
                       {target, shape, unless_python_exits([&] { return libdevice_for(target); })}};
  };
  nb::class_<Specialization>(module, "Specialization")
      .def_prop_ro(
          "signature", [](const Specialization& self) { return self.signature; },
          nb::rv_policy::move)
      .def_prop_ro("result", [](const Specialization& self) { return self.code.result; })
      .def_prop_ro(
          "syncs_grid",
          [](const Specialization& self) { return self.code.facts.has(ir::trait::waits_for_grid); })
      .def_prop_ro("captures_arrays",
                   [](const Specialization& self) { return self.code.hidden_arguments > 0; })
      .def("ir_text", [](const Specialization& self) { return ir::print(*self.code.function); })
      .def("max_resident_blocks",
           [](Specialization& self, nb::handle block, int64_t shared_bytes) {
             const Dim3 shape = parse_block(block);
             check_dynamic_shared(shared_bytes);
             return variant_of(self, runtime::current_device(), shape)
                 .max_resident_blocks(shape, shared_bytes);
           })
      .def("compile", compile, nb::arg(), nb::arg().none());
}

void bind_compilations(nb::module_& module) {
  using compiler::ObjectBuilder;
  nb::class_<ObjectBuilder>(module, "ObjectBuilder")
      .def(nb::init<const std::string&, bool>())
      .def("show",
           [](const ObjectBuilder& object, const Compilation& code, bool as_llvm) {
             return object.show(code, as_llvm ? Output::Llvm : Output::Assembly);
           })
      .def("add",
           [](ObjectBuilder& object, const std::string& symbol, const Compilation& code,
              bool is_dense, const nb::list& blocks, bool takes_other_blocks) {
             std::vector<Dim3> shapes;
             for (const nb::handle block : blocks) shapes.push_back(parse_block(block));
             object.add(symbol, code, is_dense, shapes, takes_other_blocks);
           })
      .def("link", [](const ObjectBuilder& object) {
        const std::string bytes = object.link();
        return nb::bytes(bytes.data(), bytes.size());
      });
  const auto generating = [](Output output) {
    return [output](const Compilation& self) {
      return compiled(self, [output](const Compilation& own) { return own.generate(output); });
    };
  };
  nb::class_<Compilation>(module, "Compilation")
      .def("entry_name", &Compilation::entry_name)
      .def("tunings", &Compilation::tunings)
      .def("module", [](const Compilation& self) { return compiled(self, &Compilation::module); })
      .def("llvm", generating(Output::Llvm))
      .def("binary", generating(Output::Object))
      .def("assembly", generating(Output::Assembly))
      .def("as_function",
           [](const Compilation& self, const std::string& symbol, bool is_like_c, bool as_llvm) {
             using enum compiler::Convention;
             return compiled(self, [=](const Compilation& own) {
               return own.generate_function(as_llvm ? Output::Llvm : Output::Assembly, symbol,
                                            is_like_c ? C : Numba);
             });
           });
  module.def("check_target", [](const std::string& target) {
    if (target != "cpu") codegen::vendor_of(target);
  });
  module.def("architecture_for", codegen::architecture_for);
}

} // namespace

void bind_kernels(nb::module_& module) {
  bind_launchers(module);
  bind_kernel_class(module);
  bind_specializations(module);
  bind_compilations(module);
  bind_trials(module);
  bind_derivatives(module);
}

} // namespace ws::python
