#include "compiler/ahead_of_time.h"

#include "abi/linked_kernel.h"
#include "compiler/build_module.h"
#include "support/text.h"

namespace ws::compiler {

void ObjectBuilder::add(const std::string& symbol, const Compilation& code, bool is_dense,
                        std::vector<Dim3> blocks, bool takes_other_blocks) {
  const TypedCode& kernel = code.kernel->code;
  Options options = code.kernel->options;
  const std::string& architecture = code.target.architecture;
  const bool is_cpu = code.is_for_cpu();
  const std::optional<int64_t> threads = kernel.facts.needed_threads;
  if (threads) std::erase_if(blocks, [&](const Dim3& block) { return volume(block) != threads; });
  if (threads && blocks.empty()) blocks.push_back({*threads, 1, 1});

  takes_other_blocks &= !threads;
  std::vector<Launches> fits;
  for (const Dim3& block : blocks) {
    options.bounds.check(block);
    if (is_dense || !takes_other_blocks) fits.push_back({block});
  }
  if (takes_other_blocks && is_cpu) fits.push_back({{}, BlockFit::WholeWarps});
  if (takes_other_blocks) fits.push_back({{}, BlockFit::Any});

  std::vector<codegen::LinkedModule>& variants = kernels_[symbol];
  for (const std::string_view level : levels_.first(is_cpu ? levels_.size() : 1)) {
    for (const Launches& fit : fits) {
      options.cpu = {std::string(level), concat(symbol, "_", variants.size()), uses_sleef_};
      KernelModule module =
          build_module(kernel, options, fit, architecture, code.target.libdevice_path);
      if (is_cpu) objects_.push_back(std::exchange(module.code, {}));
      variants.push_back({write_module(module), is_cpu ? module.entry : "", is_dense});
    }
  }
}

std::string ObjectBuilder::show(const Compilation& code, codegen::Output output) const {
  if (!code.is_for_cpu()) return code.generate(output);
  Options options = code.kernel->options;
  if (levels_[0] != cpu_levels[0]) options.cpu.level = levels_[0];
  options.cpu.uses_sleef = uses_sleef_;
  return generate_for_cpu(lower_for_cpu(code.kernel->code, options, code.launches()), output);
}

} // namespace ws::compiler
