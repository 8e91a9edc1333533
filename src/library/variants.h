#pragma once

#include "abi/linked_kernel.h"
#include "loader/loaded_kernel.h"
#include "loader/variant_cache.h"

#include <map>
#include <mutex>

namespace ws::library {

/// The variants of one linked kernel, each of which is loaded when a launch first needs it.
class Variants {
public:
  /// Throws std::invalid_argument if the kernel is damaged, or of a later format.
  static Variants& of(const LinkedKernel& kernel);

  bool runs_on(const runtime::Device& device) const;
  const loader::LoadedKernel& choose(runtime::Device& device, const Dim3& block, bool is_dense);

private:
  struct Variant {
    loader::KernelModule module;
    CpuEntry entry;
    bool is_dense;
  };

  explicit Variants(const LinkedKernel& kernel);
  /// The architecture, or the CPU's level, whose code suits the device best; empty if none does.
  std::string target_for(const runtime::Device& device) const;
  const Variant& fastest(const runtime::Device& device, const Dim3& block, bool is_dense);

  std::vector<Variant> variants_;
  loader::VariantCache<loader::LoadedKernel> loaded_;
  std::mutex mutex_;
  std::map<const runtime::Device*, std::string> targets_;
};

} // namespace ws::library
