#include "compiler/kernel_module.h"

namespace ws::compiler {

KernelModule build_module(const ir::Function& kernel, const Options& options, const Dim3& block,
                          const std::string& architecture, const std::string& libdevice_path) {
  const bool is_cooperative = contains(kernel.root(), ir::Opcode::GridSync);
  if (architecture == "cpu") {
    const CpuProgram program = lower_for_cpu(kernel, options, block);
    return {.cpu_features = codegen::cpu_features(),
            .entry = codegen::cpu_entry_symbol,
            .code = generate_for_cpu(program, codegen::Output::Object),
            .layout = program.layout,
            .scratch_bytes = program.kernel.scratch_bytes,
            .takes_report_memory = program.reports.is_needed(),
            .is_cooperative = is_cooperative,
            .prints = program.reports.prints,
            .faults = program.kernel.fault_sites};
  }
  const GpuProgram program = lower_for_gpu(
      kernel, options, {codegen::architecture_for(architecture), block, libdevice_path});
  return {.architecture = program.target.architecture,
          .entry = codegen::gpu_entry_name(kernel.name()),
          .code = generate_for_gpu(program, codegen::Output::Object),
          .layout = passes::GangLayout::choose(block, false, 1),
          .takes_report_memory = program.reports.is_needed(),
          .is_cooperative = is_cooperative,
          .prints = program.reports.prints,
          .faults = program.reports.faults};
}

} // namespace ws::compiler
