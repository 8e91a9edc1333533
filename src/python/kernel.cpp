#include "python/kernel.h"

#include "compiler/find_launch_facts.h"
#include "python/captures.h"
#include "python/compiling.h"
#include "python/library_streams.h"
#include "python/placement.h"
#include "python/stepping.h"
#include "python/watching.h"
#include "support/text.h"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

namespace ws::python {

using compiler::Specialization;

namespace {

bool are_atomics_resident(const Specialization& typed, const PackedArguments& packed) {
  const std::vector<analysis::ArgumentUse::Array>& uses = typed.code.arguments.arrays;
  for (size_t at = 0; at < uses.size(); ++at)
    if (uses[at].takes_atomics && !is_resident(packed.arrays()[at])) return false;
  return true;
}

/// It then refuses to use a tensor that it saved before the launch.
void tell_autograd_of_writes(const Specialization& typed, const PackedArguments& packed) {
  for (size_t at = 0; at < packed.arrays().size(); ++at)
    if (const nb::handle tensor = packed.arrays()[at].tensor;
        tensor && typed.code.arguments.arrays[at].is_written)
      imported("torch").attr("autograd").attr("graph").attr("increment_version")(tensor);
}

/// A constexpr argument that is named gives up its place to those after it. Any other does not.
void check_names(const frontend::syntax::Function& tree, nb::handle named, size_t unnamed) {
  for (const nb::handle name : named)
    if (std::ranges::count(tree.parameters, text_of(name)) == 0)
      throw nb::type_error(
          concat(tree.name, " has no parameter named '", text_of(name), "'").c_str());
  for (size_t at = 0; at < tree.positional && unnamed > 0; ++at) {
    if (!PyDict_GetItemString(named.ptr(), tree.parameters[at].c_str())) --unnamed;
    else if (!tree.takes_constant(at))
      throw nb::type_error(
          concat(tree.name, " got two values for '", tree.parameters[at], "'").c_str());
  }
}

} // namespace

LaunchFacts facts_of(const Specialization& typed, const LaunchShape& shape, PackedArguments& packed,
                     const runtime::Device& device) {
  if (!typed.options.optimize) return {};
  if (!device.is_gpu()) return find_cpu_launch_facts(typed.code, shape, packed.words());
  // Only AMD's code depends on it, and the question takes the driver some time.
  const bool is_nvidia = device.properties().kind == runtime::DeviceKind::Cuda;
  return find_gpu_launch_facts(typed.code, shape, packed.words(),
                               is_nvidia || are_atomics_resident(typed, packed));
}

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

nb::tuple Kernel::completed(nb::handle self, const nb::tuple& arguments, nb::handle named) const {
  const std::vector<std::string>& parameters = tree->parameters;
  const size_t positional = tree->positional;
  const bool has_names = named && PyDict_Size(named.ptr()) > 0;
  if (arguments.size() == positional && positional == parameters.size() && !has_names)
    return arguments;
  if (has_names) check_names(*tree, named, arguments.size());
  const auto defaults = nb::cast<nb::dict>(self.attr("_defaults")());
  nb::list all;
  size_t taken = 0;
  size_t named_count = 0;
  for (size_t at = 0; at < parameters.size(); ++at) {
    const nb::str name(parameters[at].c_str());
    if (const nb::handle given = has_names ? PyDict_GetItem(named.ptr(), name.ptr()) : nullptr)
      all.append(given), named_count += at < positional ? 1 : 0;
    else if (at < positional && taken < arguments.size()) all.append(arguments[taken++]);
    else if (at == positional && tree->has_rest)
      all.append(nb::handle(
          arguments)[nb::slice(std::exchange(taken, arguments.size()), arguments.size())]);
    else if (defaults.contains(name)) all.append(defaults[name]);
    else if (tree->takes_constant(at) && all.size() == at)
      throw nb::type_error(
          concat(tree->name, " needs a value for its constexpr parameter '", parameters[at], "'")
              .c_str());
  }
  if (all.size() < parameters.size() || taken < arguments.size())
    throw nb::type_error(
        concat(tree->name, "(", comma_separated(parameters, std::identity{}), ") takes ",
               counted(tree->has_rest ? positional : parameters.size(), "argument", "arguments"),
               ", not ", arguments.size() + named_count)
            .c_str());
  return nb::tuple(all);
}

PackedArguments Kernel::pack(nb::handle self, const nb::tuple& arguments, nb::handle named,
                             const runtime::Stream* stream) const {
  nb::tuple all = completed(self, arguments, named);
  if (!tree->is_constexpr.empty()) all = nb::cast<nb::tuple>(self.attr("_constexprs")(all));
  return {all, tree->parameters, declarations.empty() ? dialect : Dialect::Numba, stream};
}

void Kernel::declare(nb::handle self, const nb::tuple& arguments, const nb::tuple& results) {
  const std::vector<std::string> result_name{"result"};
  const Signature result =
      PackedArguments(results, result_name, Dialect::Numba, nullptr).signature();
  const nb::dict constants;
  for (size_t at = 0; at < tree->parameters.size(); ++at)
    if (tree->takes_constant(at)) constants[tree->parameters[at].c_str()] = Constant{nb::none()};
  const PackedArguments packed(completed(self, arguments, constants), tree->parameters,
                               Dialect::Numba, nullptr);
  declarations.push_back(
      {packed.signature(), result.empty() ? std::nullopt : std::optional(result[0])});
}

Specialization& Kernel::specialization_for(nb::handle self, PackedArguments& packed) {
  Specialization* known = find(packed.signature(), is_x64_enabled());
  Specialization& typed = known ? *known : specialize_anew(self, packed);
  if (typed.code.hidden_arguments > 0)
    packed.add_hidden(self.attr("_captured_by")(typed.shared_from_this()).attr("device_arrays"));
  return typed;
}

frontend::Request Kernel::request_for(const PackedArguments& packed, Captures& captures) const {
  frontend::Request request{
      packed.signature(), is_x64_enabled(),           {},
      is_device_function, captures.is_for_derivative, captures.device_array_types};
  for (const nb::handle constant : packed.constants())
    request.constants.emplace(constant.ptr(), captures.import(constant));
  return request;
}

Specialization& Kernel::specialize_anew(nb::handle self, const PackedArguments& packed) {
  const auto frozen =
      declarations.empty() ? nb::dict() : nb::borrow<nb::dict>(self.attr("_frozen"));
  Captures captures(frozen);
  const frontend::Request request = request_for(packed, captures);
  nb::list constants;
  for (const nb::handle constant : packed.constants()) constants.append(constant);
  Specialization& typed = specialize(*captures.function(self), request);
  self.attr("_note_specialization")(typed.shared_from_this(), packed.orders(), constants, frozen,
                                    captures.device_arrays);
  return typed;
}

void Kernel::assume_launch(nb::handle self, compiler::Compilation& compilation,
                           const nb::tuple& arguments) {
  PackedArguments packed = pack(self, arguments, {}, nullptr);
  if (!packed.can_launch()) throw nb::type_error("as_launched needs values, not their types");
  specialization_for(self, packed);
  compilation.assume_launch_with(packed.words(), are_atomics_resident(*compilation.kernel, packed));
}

runtime::Stream Kernel::stream_for(const PackedArguments& packed,
                                   const std::optional<runtime::Stream>& given) const {
  if (is_device_function)
    throw nb::type_error(
        concat(tree->name, " is a device function: call it from a kernel").c_str());
  if (!packed.can_launch()) throw nb::type_error("a launch takes values, not their types");
  return place(packed, given, dialect == Dialect::Numba || all_copy_host_arrays);
}

void Kernel::launch(nb::handle self, const LaunchConfig& config, const nb::tuple& arguments,
                    nb::handle named) {
  PackedArguments packed = pack(self, arguments, named, config.stream ? &*config.stream : nullptr);
  runtime::Stream stream = stream_for(packed, config.stream);
  Specialization& typed = specialization_for(self, packed);
  if (typed.code.hidden_arguments > 0) stream = stream_for(packed, config.stream);
  if (stream.device().is_gpu() || !can_be_watched || !needs_stepping(typed))
    return launch(typed, config, packed, stream);
  options.bounds.check(config.shape.block);
  tell_autograd_of_writes(typed, packed);
  run_stepped(self, typed, arguments, named, config.shape, packed, stream);
}

void Kernel::launch(Specialization& typed, const LaunchConfig& config, PackedArguments& packed,
                    const runtime::Stream& stream) const {
  runtime::Device& device = stream.device();
  options.bounds.check(config.shape.block);
  tell_autograd_of_writes(typed, packed);
  if (const nb::handle watch = current_watch(); watch && can_be_watched)
    return run_watched(typed, config.shape, packed, stream, watch);
  if (device.is_gpu()) map_host_arrays(packed, device);
  const LaunchFacts facts = facts_of(typed, config.shape, packed, device);
  run(variant_of(typed, device, config.shape.block, facts), config.shape, packed, stream,
      config.stream.has_value());
}

} // namespace ws::python
