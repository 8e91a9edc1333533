#include "compiler/specialization.h"

#include "compiler/disk_cache.h"

namespace ws::compiler {
namespace {

using loader::LoadedKernel;
using loader::VariantKey;

/// After this many block shapes, new ones share code that is told the shape when it runs.
constexpr size_t max_exact_variants = 16;

} // namespace

const LoadedKernel* Specialization::find_variant(const runtime::Device& device,
                                                 const Dim3& block) const {
  const LoadedKernel* exact = variants_.find({&device, block});
  return exact ? exact : variants_.find({&device, block, general_fit(block)});
}

BlockFit Specialization::fit_for(const runtime::Device& device, const Dim3& block) const {
  const size_t other_shapes = variants_.count_if([&](const VariantKey& key) {
    return key.device == &device && key.fit == BlockFit::Exact && key.block != block;
  });
  return other_shapes < max_exact_variants || code.facts.needed_threads ? BlockFit::Exact
                                                                        : general_fit(block);
}

const LoadedKernel& Specialization::variant(runtime::Device& device, const Dim3& block,
                                            const std::string& libdevice_path) {
  const Blocks blocks{block, fit_for(device, block)};
  return variants_.get({&device, block, blocks.fit}, [&] {
    return load(
        cached_module(code, options, blocks, device.properties().architecture, libdevice_path),
        device);
  });
}

const WatchedKernel& Specialization::watched_variant(runtime::Device& device, const Dim3& block,
                                                     const cpu::Instrumentation& wanted) {
  const uint32_t flags = (wanted.checks ? 1 : 0) | (wanted.profiles ? 2 : 0);
  return watched_.get({&device, block, BlockFit::Exact, flags}, [&] {
    auto watched = std::make_unique<WatchedKernel>(WatchedKernel{{wanted.checks, wanted.profiles}});
    watched->code =
        load(build_watched_module(code, options, block, watched->instrumentation), device);
    return watched;
  });
}

} // namespace ws::compiler
