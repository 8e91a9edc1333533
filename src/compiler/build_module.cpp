#include "compiler/build_module.h"

#include "codegen/jit.h"
#include "cpu/watch/mark_spins.h"
#include "runtime/bessel.h"

namespace ws::compiler {
namespace {

bool is_cooperative(const TypedCode& kernel) { return kernel.facts.has(ir::trait::waits_for_grid); }

KernelModule cpu_module(const TypedCode& kernel, const CpuProgram& program) {
  return {.cpu_features = program.cpu.level.empty() ? codegen::cpu_features() : program.cpu.level,
          .entry = program.cpu.entry,
          .code = generate_for_cpu(program, codegen::Output::Object),
          .layout = program.layout,
          .scratch_bytes = program.kernel.scratch_bytes,
          .takes_report_memory = program.reports.is_needed(),
          .is_cooperative = is_cooperative(kernel),
          .prints = program.reports.prints,
          .faults = program.kernel.fault_sites};
}

} // namespace

KernelModule build_watched_module(const TypedCode& kernel, Options options, const Dim3& block,
                                  cpu::Instrumentation& instrumentation) {
  options.boundscheck = true;
  std::optional<TypedCode> polling;
  if (ir::FunctionPtr marked = instrumentation.checks ? cpu::mark_spins(*kernel.function) : nullptr)
    polling.emplace(std::move(marked));
  const TypedCode& watched = polling ? *polling : kernel;
  return cpu_module(watched, lower_for_cpu(watched, options, {block}, &instrumentation));
}

KernelModule build_module(const TypedCode& kernel, const Options& options, const Launches& launches,
                          const std::string& architecture, const std::string& libdevice_path) {
  if (architecture == "cpu") return cpu_module(kernel, lower_for_cpu(kernel, options, launches));
  const bool is_exact = launches.fit == BlockFit::Exact;
  const GpuProgram program = lower_for_gpu(
      kernel, options,
      {codegen::architecture_for(architecture), launches.exact_block(), libdevice_path},
      launches.facts);
  return {.architecture = program.target.architecture,
          .entry = codegen::gpu_entry_name(kernel.function->name()),
          .code = generate_for_gpu(program, codegen::Output::Object),
          .layout = is_exact ? cpu::GangLayout::choose(launches.block, false, 1)
                             : cpu::GangLayout::for_many_blocks(launches.fit, 1),
          .takes_report_memory = program.reports.is_needed(),
          .is_cooperative = is_cooperative(kernel),
          .prints = program.reports.prints,
          .faults = program.reports.faults};
}

std::unique_ptr<loader::LoadedKernel> load(KernelModule module, runtime::Device& device,
                                           loader::CpuCode code) {
  if (module.architecture == "cpu" && !device.is_gpu()) {
    codegen::require_cpu_features(module.cpu_features);
    auto linked = std::make_shared<codegen::LoadedCode>(
        module.code, module.entry.empty() ? codegen::cpu_entry_symbol : module.entry,
        runtime::find_bessel_function);
    code.entry = linked->entry();
    code.owner = linked;
  }
  return std::make_unique<loader::LoadedKernel>(std::move(module), device, std::move(code));
}

} // namespace ws::compiler
