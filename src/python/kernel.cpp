#include "python/kernel.h"

#include "compiler/find_launch_facts.h"
#include "python/captures.h"
#include "python/compiling.h"
#include "python/placement.h"
#include "python/watching.h"
#include "support/text.h"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

namespace ws::python {

using compiler::Specialization;

const loader::LoadedKernel& variant_of(Specialization& kernel, runtime::Device& device,
                                       const Dim3& block, const LaunchFacts& facts) {
  if (const loader::LoadedKernel* ready = kernel.find_variant(device, block, facts)) return *ready;
  const std::string libdevice = libdevice_for(device.properties().architecture);
  const auto variant = std::make_shared<const loader::LoadedKernel*>();
  compile_without_gil(kernel.code, [=, own = kernel.shared_from_this(), device = &device] {
    *variant = &own->variant(*device, block, facts, libdevice);
  });
  return **variant;
}

nb::tuple Kernel::completed(nb::handle self, const nb::tuple& arguments) const {
  const std::vector<std::string>& parameters = tree->parameters;
  const size_t positional = tree->positional;
  if (arguments.size() == positional && positional == parameters.size()) return arguments;
  const auto defaults = nb::cast<nb::dict>(self.attr("_defaults")());
  nb::list all;
  for (size_t at = 0; at < parameters.size(); ++at) {
    const nb::str name(parameters[at].c_str());
    if (at < std::min(positional, arguments.size())) all.append(arguments[at]);
    else if (at == positional && tree->has_rest)
      all.append(nb::handle(arguments)[nb::slice(positional, arguments.size())]);
    else if (defaults.contains(name)) all.append(defaults[name]);
  }
  if (all.size() < parameters.size() || (arguments.size() > positional && !tree->has_rest))
    throw nb::type_error(
        concat(tree->name, "(", comma_separated(parameters, std::identity{}), ") takes ",
               counted(tree->has_rest ? positional : parameters.size(), "argument", "arguments"),
               ", not ", arguments.size())
            .c_str());
  return nb::tuple(all);
}

PackedArguments Kernel::pack(nb::handle self, const nb::tuple& arguments,
                             const runtime::Stream* stream) const {
  return {completed(self, arguments), tree->parameters,
          declarations.empty() ? dialect : Dialect::Numba, stream};
}

void Kernel::declare(nb::handle self, const nb::tuple& arguments, const nb::tuple& results) {
  const std::vector<std::string> result_name{"result"};
  const Signature result =
      PackedArguments(results, result_name, Dialect::Numba, nullptr).signature();
  declarations.push_back(
      {PackedArguments(completed(self, arguments), tree->parameters, Dialect::Numba, nullptr)
           .signature(),
       result.empty() ? std::nullopt : std::optional(result[0])});
}

Specialization& Kernel::specialization_for(nb::handle self, const nb::tuple& arguments) {
  return specialization_for(self, pack(self, arguments, nullptr));
}

Specialization& Kernel::specialization_for(nb::handle self, const PackedArguments& packed) {
  const bool x64 = is_x64_enabled();
  if (Specialization* known = find(packed.signature(), x64)) return *known;
  Captures captures(declarations.empty() ? nb::dict() : nb::borrow<nb::dict>(self.attr("_frozen")));
  frontend::Request request{packed.signature(), x64, {}, is_device_function};
  nb::list constants;
  for (const nb::handle constant : packed.constants()) {
    request.constants.emplace(constant.ptr(), captures.import(constant));
    constants.append(constant);
  }
  Specialization& typed = specialize(*captures.function(self), request);
  self.attr("_note_specialization")(typed.shared_from_this(), packed.orders(), constants);
  return typed;
}

void Kernel::assume_launch(nb::handle self, compiler::Compilation& compilation,
                           const nb::tuple& arguments) const {
  PackedArguments packed = pack(self, arguments, nullptr);
  if (!packed.can_launch()) throw nb::type_error("as_launched needs values, not their types");
  compilation.assume_launch_with(packed.words());
}

void Kernel::launch(nb::handle self, const LaunchConfig& config, const nb::tuple& arguments) {
  if (is_device_function)
    throw nb::type_error(
        concat(tree->name, " is a device function: call it from a kernel").c_str());
  PackedArguments packed = pack(self, arguments, config.stream ? &*config.stream : nullptr);
  if (!packed.can_launch()) throw nb::type_error("a launch takes values, not their types");
  const runtime::Stream stream =
      place(packed, config.stream, dialect == Dialect::Numba || all_copy_host_arrays);
  Specialization& typed = specialization_for(self, packed);
  if (const nb::handle watch = current_watch(); watch && can_be_watched)
    return run_watched(typed, config.shape, packed, stream, watch);
  const LaunchFacts facts =
      stream.device().is_gpu() || !typed.options.optimize
          ? LaunchFacts{}
          : compiler::find_launch_facts(typed.code, config.shape, packed.words());
  run(variant_of(typed, stream.device(), config.shape.block, facts), config.shape, packed, stream,
      config.stream.has_value());
}

} // namespace ws::python
