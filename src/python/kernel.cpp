#include "python/kernel.h"

#include "python/captures.h"
#include "python/placement.h"
#include "types/text.h"

namespace ws::python {
namespace {

constexpr Dim3 default_cpu_block{256, 1, 1};

template <typename Work> auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

std::string libdevice_for(const std::string& architecture) {
  if (!architecture.starts_with("sm_")) return "";
  return nb::bytes(nb::module_::import_("warpsmith._libdevice").attr("find")()).c_str();
}

} // namespace

Kernel::Kernel(frontend::syntax::Function tree, Dialect dialect, bool is_device_function,
               compiler::Options options)
    : tree_(std::make_shared<const frontend::syntax::Function>(std::move(tree))), dialect_(dialect),
      is_device_function_(is_device_function), options_(options) {}

nb::tuple Kernel::completed(nb::handle self, const nb::tuple& arguments) const {
  if (arguments.size() >= tree_->parameters.size()) return arguments;
  const size_t missing = tree_->parameters.size() - arguments.size();
  const nb::object defaults = self.attr("py_func").attr("__defaults__");
  if (defaults.is_none() || nb::len(defaults) < missing) return arguments;
  return nb::tuple(arguments + defaults[nb::slice(nb::len(defaults) - missing, nb::len(defaults))]);
}

PackedArguments Kernel::pack(const nb::tuple& arguments, const runtime::Stream* stream) const {
  const std::vector<std::string>& parameters = tree_->parameters;
  if (is_device_function_)
    throw nb::type_error(
        concat(tree_->name, " is a device function: call it from a kernel").c_str());
  if (arguments.size() != parameters.size())
    throw nb::type_error(concat(tree_->name, "(", comma_separated(parameters, std::identity{}),
                                ") takes ", counted(parameters.size(), "argument", "arguments"),
                                ", not ", arguments.size())
                             .c_str());
  return {arguments, parameters, dialect_, stream};
}

Kernel::Specialization& Kernel::specialize(nb::handle self, const Signature& signature) {
  const bool x64 = is_x64_enabled();
  for (Specialization& known : specializations_)
    if (known.signature == signature && known.x64 == x64) return known;
  Captures captures;
  ir::FunctionPtr code = compiler::specialize(*captures.function(self), signature, x64);
  return specializations_.emplace_back(Specialization{signature, x64, std::move(code)});
}

const compiler::LoadedKernel& Kernel::variant(Specialization& specialization, const Dim3& block,
                                              runtime::Device& device) const {
  for (const std::unique_ptr<compiler::LoadedKernel>& known : specialization.variants)
    if (known->block() == block && &known->device() == &device) return *known;
  const std::string& architecture = device.properties().architecture;
  const std::string libdevice = libdevice_for(architecture);
  auto fresh = without_gil([&] {
    return std::make_unique<compiler::LoadedKernel>(
        build_module(*specialization.code, options_, block, architecture, libdevice), device);
  });
  return *specialization.variants.emplace_back(std::move(fresh));
}

void Kernel::launch(nb::handle self, const LaunchConfig& config, const nb::tuple& arguments) {
  PackedArguments packed =
      pack(completed(self, arguments), config.stream ? &*config.stream : nullptr);
  const runtime::Stream stream =
      place(packed, config.stream, dialect_ == Dialect::Numba || all_copy_host_arrays);
  const compiler::LoadedKernel& code =
      variant(specialize(self, packed.signature()), config.shape.block, stream.device());
  run(code, config.shape, packed, stream, config.stream.has_value());
}

std::unique_ptr<Compilation> Kernel::compilation(nb::handle self, const nb::tuple& arguments,
                                                 codegen::GpuOptions target) {
  target.libdevice_path = libdevice_for(target.architecture);
  return std::make_unique<Compilation>(
      specialize(self, pack(completed(self, arguments), nullptr).signature()).code, options_,
      std::move(target));
}

std::string Compilation::entry_name() const {
  return is_for_cpu() ? codegen::cpu_entry_symbol : codegen::gpu_entry_name(code_->name());
}

nb::bytes Compilation::generate(codegen::Output output) const {
  const std::string code = without_gil([&] {
    if (!is_for_cpu()) return generate_for_gpu(lower_for_gpu(*code_, options_, target_), output);
    return generate_for_cpu(
        lower_for_cpu(*code_, options_, target_.block.value_or(default_cpu_block)), output);
  });
  return nb::bytes(code.data(), code.size());
}

nb::bytes Compilation::module() const {
  const std::string bytes = without_gil([&] {
    return write_module(build_module(*code_, options_, target_.block.value_or(default_cpu_block),
                                     target_.architecture, target_.libdevice_path));
  });
  return nb::bytes(bytes.data(), bytes.size());
}

} // namespace ws::python
