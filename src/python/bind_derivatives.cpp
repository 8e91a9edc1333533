#include "python/bind_derivatives.h"

#include "compiler/derivative.h"
#include "ir/errors.h"
#include "optimize/simplify.h"
#include "passes/batch_launches.h"
#include "python/captures.h"
#include "python/gil.h"
#include "python/kernel.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace ws::python {
namespace {

using compiler::Derivative;
using compiler::Specialization;

thread_local nb::handle tape;

/// Gives the Derivative, and the device arrays that it captures. `block` is None in forward mode.
nb::tuple derive(nb::handle self, const nb::tuple& arguments, const nb::dict& frozen,
                 const std::vector<bool>& is_dual, nb::handle block,
                 const std::array<bool, 3>& grid_axes, bool shadows_overlap) {
  const auto& kernel = nb::cast<const Kernel&>(self);
  const PackedArguments packed = kernel.pack(self, arguments, {}, nullptr);
  Captures captures(frozen);
  captures.is_for_derivative = true;
  const frontend::Request request = kernel.request_for(packed, captures);
  const compiler::TypedCode typed = compiler::type_kernel(*captures.function(self), request);
  Signature signature = request.signature;
  signature.insert(signature.end(), request.hidden->begin(), request.hidden->end());
  Derivative::Wanted wanted{.is_dual = is_dual, .shadows_overlap = shadows_overlap};
  if (!block.is_none()) wanted.launch = {parse_block(block), grid_axes};
  return nb::make_tuple(std::make_shared<Derivative>(typed, signature, kernel.options, wanted),
                        captures.device_arrays);
}

/// `typed` is of this kernel or of a derivative of it, and takes the `further` arrays last.
void launch_as(nb::handle self, Specialization& typed, nb::handle subscript,
               const nb::tuple& arguments, const nb::list& further) {
  const auto& kernel = nb::cast<const Kernel&>(self);
  const LaunchConfig config = parse_launch_config(subscript);
  PackedArguments packed =
      kernel.pack(self, arguments, {}, config.stream ? &*config.stream : nullptr);
  packed.add_hidden(further);
  if (packed.words().size() != typed.code.function->parameters().size())
    throw InternalError("a derivative was given other arguments than it was made for");
  kernel.launch(typed, config, packed, kernel.stream_for(packed, config.stream));
}

std::shared_ptr<Specialization> batched(const Specialization& typed,
                                        const std::vector<std::pair<size_t, bool>>& given) {
  std::vector<passes::BatchedArray> arrays;
  arrays.reserve(given.size());
  for (const auto& [rank, is_batched] : given) arrays.push_back({rank, is_batched});
  compiler::TypedCode code(
      optimize::simplify(*passes::batch_launches(*typed.code.function, arrays)));
  code.facts = typed.code.facts;
  // The grid that its loops stride over is no longer the launch's.
  code.facts.strides_over_grid = false;
  return std::make_shared<Specialization>(Signature{}, typed.x64, std::move(code), typed.options);
}

void bind_derivative_class(nb::module_& module) {
  using Leaf = Derivative::Leaf;
  nb::class_<Leaf>(module, "Leaf")
      .def_ro("has_shadow", &Leaf::has_shadow)
      .def_ro("is_accessed", &Leaf::is_accessed)
      .def_prop_ro("first_write", [](const Leaf& leaf) {
        return leaf.first_write ? quote(leaf.first_write) : "";
      });
  nb::class_<Derivative>(module, "Derivative")
      .def_prop_ro(
          "leaves", [](const Derivative& self) { return self.leaves; }, nb::rv_policy::move)
      .def_prop_ro("has_dynamic_shadow", &Derivative::has_dynamic_shadow)
      .def_prop_ro(
          "fixed_bytes",
          [](const Derivative& self) { return self.saved() ? self.saved()->fixed_bytes : 0; })
      .def_prop_ro("open_loops",
                   [](const Derivative& self) {
                     nb::list all;
                     if (!self.saved()) return all;
                     for (const auto& [location, bytes] : self.saved()->open_loops)
                       all.append(nb::make_tuple(bytes, quote(location)));
                     return all;
                   })
      .def("with_room", [](const Derivative& self,
                           const std::vector<int64_t>& room) { return self.with_room(room); })
      .def("counting", &Derivative::counting);
}

template <typename Result, typename... Arguments> auto guarded(Result (*function)(Arguments...)) {
  return [function](Arguments... arguments) {
    return unless_python_exits([&] { return function(arguments...); });
  };
}

} // namespace

nb::handle current_tape() { return tape; }

void bind_derivatives(nb::module_& module) {
  bind_derivative_class(module);
  module.def("derive", guarded(derive), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg(), nb::arg());
  module.def("launch_as", guarded(launch_as));
  module.def("batched", batched);
  module.def("has_independent_blocks", [](const Specialization& typed) {
    return !typed.code.facts.has(ir::trait::polls | ir::trait::waits_for_grid);
  });
  module.def("written_arrays", [](const Specialization& typed) {
    std::vector<bool> written;
    written.reserve(typed.code.arguments.arrays.size());
    for (const auto& array : typed.code.arguments.arrays) written.push_back(array.is_written);
    return written;
  });
  module.def(
      "converted_argument",
      [](nb::handle given) {
        const nb::object converted = convert_argument(given);
        return converted.is_valid() ? converted : nb::borrow(given);
      },
      nb::arg().none());
  module.def(
      "record_launches", [](nb::handle given) { tape = given.is_none() ? nb::handle() : given; },
      nb::arg().none());
}

} // namespace ws::python
