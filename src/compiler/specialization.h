#pragma once

#include "compiler/build_module.h"
#include "loader/variant_cache.h"

namespace ws::compiler {

/// A variant that was compiled with events, for the checker or the profiler.
struct WatchedKernel {
  cpu::Instrumentation instrumentation;
  std::unique_ptr<loader::LoadedKernel> code = {};
};

/// A kernel typed for one signature, and the variants of that which launches have needed. Any
/// number of threads may use it, and those that need the same variant share one compilation.
class Specialization : public std::enable_shared_from_this<Specialization> {
public:
  Specialization(Signature signature, bool x64, TypedCode code, Options options)
      : signature(std::move(signature)), x64(x64), code(std::move(code)),
        options(std::move(options)) {}

  const Signature signature;
  const bool x64;
  const TypedCode code;
  const Options options;

  /// Null unless one is ready for such a launch. This never waits.
  const loader::LoadedKernel* find_variant(const runtime::Device& device, const Dim3& block,
                                           const LaunchFacts& facts) const;
  const loader::LoadedKernel& variant(runtime::Device& device, const Dim3& block,
                                      const LaunchFacts& facts, const std::string& libdevice_path);
  /// For the CPU. `wanted` has only its flags set.
  const WatchedKernel& watched_variant(runtime::Device& device, const Dim3& block,
                                       const cpu::Instrumentation& wanted);

private:
  Launches launches_like(const runtime::Device& device, const Dim3& block,
                         const LaunchFacts& facts) const;

  loader::VariantCache<loader::LoadedKernel> variants_;
  loader::VariantCache<WatchedKernel> watched_;
};

} // namespace ws::compiler
