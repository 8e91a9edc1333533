#include "python/kernel.h"

#include "python/captures.h"
#include "types/text.h"

namespace ws::python {
namespace {

constexpr Dim3 default_cpu_block{256, 1, 1};

template <typename Work> auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

nb::tuple compiled(const std::string& name, const std::string& assembly,
                   const std::string& binary) {
  return nb::make_tuple(nb::str(name.c_str()), nb::str(assembly.data(), assembly.size()),
                        nb::bytes(binary.data(), binary.size()));
}

} // namespace

Kernel::Kernel(frontend::syntax::Function tree, Dialect dialect, bool is_device_function,
               compiler::Options options)
    : tree_(std::make_shared<const frontend::syntax::Function>(std::move(tree))), dialect_(dialect),
      is_device_function_(is_device_function), options_(options) {}

PackedArguments Kernel::pack(const nb::tuple& arguments) const {
  const std::vector<std::string>& parameters = tree_->parameters;
  if (is_device_function_)
    throw nb::type_error(
        concat(tree_->name, " is a device function: call it from a kernel").c_str());
  if (arguments.size() != parameters.size())
    throw nb::type_error(concat(tree_->name, "(", comma_separated(parameters, std::identity{}),
                                ") takes ", counted(parameters.size(), "argument", "arguments"),
                                ", not ", arguments.size())
                             .c_str());
  return {arguments, parameters, dialect_};
}

Kernel::Specialization& Kernel::specialize(nb::handle self, const Signature& signature) {
  for (Specialization& known : specializations_)
    if (known.signature == signature) return known;
  Captures captures;
  ir::FunctionPtr code = compiler::specialize(*captures.function(self), signature);
  return specializations_.emplace_back(Specialization{signature, std::move(code)});
}

const compiler::CpuKernel& Kernel::variant(Specialization& specialization,
                                           const Dim3& block) const {
  for (const std::unique_ptr<compiler::CpuKernel>& known : specialization.variants)
    if (known->block() == block) return *known;
  auto fresh = without_gil(
      [&] { return std::make_unique<compiler::CpuKernel>(*specialization.code, options_, block); });
  return *specialization.variants.emplace_back(std::move(fresh));
}

void Kernel::launch(nb::handle self, const LaunchShape& config, const nb::tuple& arguments) {
  const PackedArguments packed = pack(arguments);
  const compiler::CpuKernel& code = variant(specialize(self, packed.signature()), config.block);
  without_gil([&] { code.launch(config, packed.words()); });
}

nb::tuple Kernel::compile(nb::handle self, const nb::tuple& arguments, const std::string& target,
                          std::optional<Dim3> block, const std::string& libdevice_path) {
  const ir::Function& code = *specialize(self, pack(arguments).signature()).code;
  if (target != "cpu") {
    const codegen::GpuCode gpu = without_gil(
        [&] { return compile_for_gpu(code, options_, {target, block, libdevice_path}); });
    return compiled(codegen::gpu_entry_name(code.name()), gpu.assembly, gpu.binary);
  }
  const auto [assembly, object] = without_gil([&] {
    const compiler::CpuProgram program =
        lower_for_cpu(code, options_, block.value_or(default_cpu_block));
    return std::pair(generate_for_cpu(program, codegen::Output::Assembly),
                     generate_for_cpu(program, codegen::Output::Object));
  });
  return compiled(codegen::cpu_entry_symbol, assembly, object);
}

} // namespace ws::python
