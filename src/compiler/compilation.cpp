#include "compiler/compilation.h"

#include "compiler/disk_cache.h"
#include "compiler/find_launch_facts.h"

namespace ws::compiler {

Launches Compilation::launches() const {
  constexpr Dim3 usual_block{256, 1, 1};
  return {target.block.value_or(usual_block), BlockFit::Exact, facts};
}

void Compilation::assume_launch_with(std::span<const uint64_t> words, bool is_resident) {
  if (!kernel->options.optimize) return;
  const LaunchShape shape{{1, 1, 1}, launches().block};
  facts = is_for_cpu() ? find_cpu_launch_facts(kernel->code, shape, words)
                       : find_gpu_launch_facts(kernel->code, shape, words, is_resident);
}

std::string Compilation::entry_name() const {
  return is_for_cpu() ? codegen::cpu_entry_symbol
                      : codegen::gpu_entry_name(kernel->code.function->name());
}

std::string Compilation::generate(codegen::Output output) const {
  return is_for_cpu()
             ? generate_for_cpu(lower_for_cpu(kernel->code, kernel->options, launches()), output)
             : generate_for_gpu(lower_for_gpu(kernel->code, kernel->options, target, facts),
                                output);
}

std::string Compilation::generate_function(codegen::Output output, const std::string& symbol,
                                           Convention convention) const {
  GpuProgram program = lower_function_for_gpu(kernel->code, kernel->options, target, convention);
  program.target.function_name = symbol;
  return generate_for_gpu(program, output);
}

std::string Compilation::module() const {
  return write_module(cached_module(kernel->code, kernel->options, launches(), target.architecture,
                                    target.libdevice_path));
}

std::vector<std::string> Compilation::tunings() const {
  return is_for_cpu() ? lower_for_cpu(kernel->code, kernel->options, launches()).tunings
                      : lower_for_gpu(kernel->code, kernel->options, target, facts).tunings;
}

} // namespace ws::compiler
