#include "compiler/specialization.h"

#include "compiler/disk_cache.h"
#include "compiler/find_launch_facts.h"

namespace ws::compiler {
namespace {

using loader::LoadedKernel;
using loader::VariantKey;

/// After this many block shapes, new ones share code that is told the shape when it runs.
constexpr size_t max_exact_variants = 16;

/// After this many sets of facts for one shape, new ones share code that assumes less.
constexpr size_t max_fact_variants = 8;

VariantKey key_of(const runtime::Device& device, const Launches& launches) {
  return {&device, launches.block, launches.fit, launches.facts.bits()};
}

} // namespace

const LoadedKernel* Specialization::find_variant(const runtime::Device& device, const Dim3& block,
                                                 const LaunchFacts& facts) const {
  const LoadedKernel* exact = variants_.find(key_of(device, {block, BlockFit::Exact, facts}));
  return exact ? exact : variants_.find(key_of(device, launches_like(device, block, facts)));
}

Launches Specialization::launches_like(const runtime::Device& device, const Dim3& block,
                                       const LaunchFacts& facts) const {
  const size_t other_shapes = variants_.count_if([&](const VariantKey& key) {
    return key.device == &device && key.fit == BlockFit::Exact && key.block != block &&
           key.flags == facts.bits();
  });
  const bool is_exact = other_shapes < max_exact_variants || code.facts.needed_threads;
  const Launches wanted{block, is_exact ? BlockFit::Exact : general_fit(block), facts};
  if (variants_.find(key_of(device, wanted))) return wanted;
  const size_t other_facts = variants_.count_if([&](const VariantKey& key) {
    return key.flags != facts.bits() && key == VariantKey{&device, block, wanted.fit, key.flags};
  });
  return other_facts < max_fact_variants ? wanted : Launches{block, wanted.fit, facts.coarse()};
}

const LoadedKernel& Specialization::variant(runtime::Device& device, const Dim3& block,
                                            const LaunchFacts& facts,
                                            const std::string& libdevice_path) {
  const Launches launches = launches_like(device, block, facts);
  return variants_.get(key_of(device, launches), [&] {
    return load(
        cached_module(code, options, launches, device.properties().architecture, libdevice_path),
        device,
        {.private_arrays = private_arrays_of(code, launches.facts),
         .has_independent_blocks = code.facts.has_independent_blocks()});
  });
}

const WatchedKernel& Specialization::watched_variant(runtime::Device& device, const Dim3& block,
                                                     const cpu::Instrumentation& wanted) {
  const uint32_t flags =
      (wanted.checks ? 1 : 0) | (wanted.profiles ? 2 : 0) | (wanted.notes_negative_indices ? 4 : 0);
  return watched_.get({&device, block, BlockFit::Exact, flags}, [&] {
    auto watched = std::make_unique<WatchedKernel>(WatchedKernel{wanted});
    watched->code =
        load(build_watched_module(code, options, block, watched->instrumentation), device);
    return watched;
  });
}

} // namespace ws::compiler
