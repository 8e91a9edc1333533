#include "python/kernel.h"

#include "compiler/disk_cache.h"
#include "python/captures.h"
#include "python/placement.h"
#include "runtime/devices.h"
#include "types/text.h"

namespace ws::python {
namespace {

/// After this many block shapes, new ones share code that is told the shape when it runs.
constexpr size_t max_exact_variants = 16;

} // namespace

Kernel::Kernel(frontend::syntax::Function tree, Dialect dialect, bool is_device_function,
               compiler::Options options)
    : tree_(std::make_shared<const frontend::syntax::Function>(std::move(tree))), dialect_(dialect),
      is_device_function_(is_device_function), options_(std::move(options)) {}

nb::tuple Kernel::completed(nb::handle self, const nb::tuple& arguments) const {
  const std::vector<std::string>& parameters = tree_->parameters;
  const size_t positional = tree_->positional;
  if (arguments.size() == positional && positional == parameters.size()) return arguments;
  const auto defaults = nb::cast<nb::dict>(self.attr("_defaults")());
  nb::list all;
  for (size_t at = 0; at < parameters.size(); ++at) {
    const nb::str name(parameters[at].c_str());
    if (at < std::min(positional, arguments.size())) all.append(arguments[at]);
    else if (at == positional && tree_->has_rest)
      all.append(nb::handle(arguments)[nb::slice(positional, arguments.size())]);
    else if (defaults.contains(name)) all.append(defaults[name]);
  }
  if (all.size() < parameters.size() || (arguments.size() > positional && !tree_->has_rest))
    throw nb::type_error(
        concat(tree_->name, "(", comma_separated(parameters, std::identity{}), ") takes ",
               counted(tree_->has_rest ? positional : parameters.size(), "argument", "arguments"),
               ", not ", arguments.size())
            .c_str());
  return nb::tuple(all);
}

PackedArguments Kernel::pack(nb::handle self, const nb::tuple& arguments,
                             const runtime::Stream* stream) const {
  return {completed(self, arguments), tree_->parameters, is_declared ? Dialect::Numba : dialect_,
          stream};
}

Kernel::Specialization& Kernel::specialize(nb::handle self, const nb::tuple& arguments,
                                           const PackedArguments& packed) {
  const bool x64 = is_x64_enabled();
  for (Specialization& known : specializations_)
    if (known.signature == packed.signature() && known.x64 == x64) return known;
  Captures captures(is_declared ? nb::borrow<nb::dict>(self.attr("_frozen")) : nb::dict());
  frontend::Request request{packed.signature(), x64, {}, is_device_function_};
  nb::list constants;
  for (const nb::handle constant : packed.constants()) {
    request.constants.emplace(constant.ptr(), captures.import(constant));
    constants.append(constant);
  }
  auto code =
      std::make_shared<const ir::Module>(compiler::specialize(*captures.function(self), request));
  self.attr("_note_specialization")(arguments, constants);
  return specializations_.emplace_back(Specialization{packed.signature(), x64, std::move(code)});
}

const loader::LoadedKernel& Kernel::variant(Specialization& specialization, const Dim3& block,
                                            runtime::Device& device) const {
  size_t on_device = 0;
  for (const std::unique_ptr<loader::LoadedKernel>& known : specialization.variants) {
    if (&known->device() != &device) continue;
    ++on_device;
    if (known->fit() == BlockFit::Exact ? known->block() == block
                                        : known->fit() == general_fit(block))
      return *known;
  }
  const ir::Function& code = *specialization.code->kernel;
  const bool is_exact = on_device < max_exact_variants || compiler::needed_threads(code);
  const compiler::Blocks blocks{block, is_exact ? BlockFit::Exact : general_fit(block)};
  const std::string& architecture = device.properties().architecture;
  const std::string libdevice = libdevice_for(architecture);
  auto fresh = without_gil([&] {
    return compiler::load(cached_module(code, options_, blocks, architecture, libdevice), device);
  });
  return *specialization.variants.emplace_back(std::move(fresh));
}

const WatchedKernel& Kernel::watched_variant(Specialization& specialization, const Dim3& block,
                                             runtime::Device& device, nb::handle watch) const {
  if (device.is_gpu())
    throw LaunchError(concat("checking and profiling run on the CPU, but this launch is on ",
                             device.label(), ". Make its arrays on the CPU"));
  const runtime::WatchOptions wanted = options_of(watch);
  for (const WatchedKernel& known : specialization.watched)
    if (known.code->block() == block && known.instrumentation.checks == wanted.checks &&
        known.instrumentation.profiles == wanted.profiles)
      return known;
  passes::Instrumentation instrumentation{wanted.checks, wanted.profiles};
  auto code = without_gil([&] {
    return compiler::load(
        build_watched_module(*specialization.code->kernel, options_, block, instrumentation),
        device);
  });
  return specialization.watched.emplace_back(
      WatchedKernel{std::move(instrumentation), std::move(code)});
}

void Kernel::launch(nb::handle self, const LaunchConfig& config, const nb::tuple& arguments) {
  if (is_device_function_)
    throw nb::type_error(
        concat(tree_->name, " is a device function: call it from a kernel").c_str());
  PackedArguments packed = pack(self, arguments, config.stream ? &*config.stream : nullptr);
  const runtime::Stream stream =
      place(packed, config.stream, dialect_ == Dialect::Numba || all_copy_host_arrays);
  Specialization& specialization = specialize(self, arguments, packed);
  if (const nb::handle watch = current_watch(); watch && can_be_watched)
    return run_watched(watched_variant(specialization, config.shape.block, stream.device(), watch),
                       config.shape, packed, stream, watch);
  const loader::LoadedKernel& code = variant(specialization, config.shape.block, stream.device());
  run(code, config.shape, packed, stream, config.stream.has_value());
}

std::unique_ptr<Compilation> Kernel::compilation(nb::handle self, const nb::tuple& arguments,
                                                 codegen::GpuOptions target) {
  target.libdevice_path = libdevice_for(target.architecture);
  return std::make_unique<Compilation>(
      specialize(self, arguments, pack(self, arguments, nullptr)).code, options_,
      std::move(target));
}

int64_t Kernel::max_resident_blocks(nb::handle self, const nb::tuple& arguments, const Dim3& block,
                                    int64_t shared_bytes) {
  check_dynamic_shared(shared_bytes);
  return variant(specialize(self, arguments, pack(self, arguments, nullptr)), block,
                 runtime::current_device())
      .max_resident_blocks(block, shared_bytes);
}

} // namespace ws::python
