#include "library/variants.h"

#include "support/text.h"
#include "types/architectures.h"

#include <algorithm>
#include <set>

namespace ws::library {
namespace {

const std::string& target_of(const loader::KernelModule& module) {
  return module.architecture == "cpu" ? module.cpu_features : module.architecture;
}

} // namespace

Variants& Variants::of(const LinkedKernel& kernel) {
  static std::mutex mutex;
  // Never destroyed: a static destructor may launch.
  static auto* const known = new std::map<const LinkedKernel*, std::unique_ptr<Variants>>;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Variants>& variants = (*known)[&kernel];
  if (!variants) variants.reset(new Variants(kernel));
  return *variants;
}

Variants::Variants(const LinkedKernel& kernel) {
  if (kernel.version > linked_format_version)
    throw std::invalid_argument(concat("its object file has format ", kernel.version,
                                       ", and this Warpsmith reads up to ", linked_format_version,
                                       ". Upgrade it"));
  if (kernel.version < 1 || kernel.variant_count < 1)
    throw std::invalid_argument("its object file is damaged");
  const auto* first = reinterpret_cast<const LinkedVariant*>(&kernel + 1);
  for (const LinkedVariant& linked : std::span(first, kernel.variant_count))
    variants_.push_back(
        {loader::read_module({linked.module, static_cast<size_t>(linked.module_bytes)}),
         linked.entry, linked.is_dense != 0});
}

std::string Variants::target_for(const runtime::Device& device) const {
  std::set<std::string> targets;
  for (const Variant& variant : variants_) targets.insert(target_of(variant.module));
  const std::string& own = device.properties().architecture;
  if (!device.is_gpu())
    for (const std::string_view level : usable_cpu_levels())
      if (targets.contains(std::string(level))) return std::string(level);
  // The driver compiles older PTX for a newer GPU.
  std::string best = targets.contains(own) ? own : "";
  for (const std::string& target : targets)
    if (sm_number(best) < sm_number(target) && sm_number(target) <= sm_number(own)) best = target;
  return best;
}

bool Variants::runs_on(const runtime::Device& device) const { return !target_for(device).empty(); }

const Variants::Variant& Variants::fastest(const runtime::Device& device, const Dim3& block,
                                           bool is_dense) {
  const std::scoped_lock lock(mutex_);
  std::string& target = targets_[&device];
  if (target.empty()) target = target_for(device);
  if (target.empty())
    throw std::invalid_argument(concat("it has no code for ", device.label(), ". Add ",
                                       device.properties().architecture, " to its targets"));
  const auto found = std::ranges::find_if(variants_, [&](const Variant& variant) {
    return target_of(variant.module) == target && variant.module.layout.serves(block) &&
           (is_dense || !variant.is_dense);
  });
  if (found == variants_.end())
    throw std::invalid_argument(concat("it needs a block that it was compiled for, such as ",
                                       position_text(variants_[0].module.layout.block), ", not ",
                                       position_text(block)));
  return *found;
}

const loader::LoadedKernel& Variants::choose(runtime::Device& device, const Dim3& block,
                                             bool is_dense) {
  const Variant& variant = fastest(device, block, is_dense);
  return loaded_.get({&device, block, variant.module.layout.fit, variant.is_dense ? 1U : 0U}, [&] {
    return std::make_unique<loader::LoadedKernel>(variant.module, device,
                                                  loader::CpuCode{variant.entry});
  });
}

} // namespace ws::library
