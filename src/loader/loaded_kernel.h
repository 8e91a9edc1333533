#pragma once

#include "loader/kernel_module.h"
#include "runtime/cpu_launch.h"
#include "runtime/stream.h"

namespace ws::loader {

/// A thread of a running kernel raised, or did something that Python would raise for.
class KernelFault : public std::runtime_error {
public:
  KernelFault(const ReportSite& site, const std::string& message)
      : std::runtime_error(message), kind_(site.kind), raised_(site.message) {}

  FaultKind kind() const { return kind_; }
  /// Null unless the kernel itself raised.
  const Message* raised() const { return raised_.get(); }
  /// The name of Python's class for it.
  std::string exception_name() const;

private:
  FaultKind kind_;
  std::shared_ptr<const Message> raised_;
};

/// A module's code, once it is linked into this process.
struct CpuCode {
  CpuEntry entry = nullptr;
  std::shared_ptr<void> owner = {};
  // Only the JIT gives these, since a module does not record them.
  PrivateArrays private_arrays = {};
  bool has_independent_blocks = false;
};

/// A module, loaded on a device. Any number of threads may launch it at once.
class LoadedKernel {
public:
  LoadedKernel(KernelModule module, runtime::Device& device, CpuCode cpu_code);

  const Dim3& block() const { return module_.layout.block; }
  BlockFit fit() const { return module_.layout.fit; }
  runtime::Device& device() const { return device_; }

  /// Only queues the launch, unless it is on the CPU or the kernel can report something. Then it
  /// waits, appends to `printed`, and may throw KernelFault.
  void launch(const LaunchShape& shape, std::span<uint64_t> words, const runtime::Stream& stream,
              std::string& printed) const;

  /// The largest grid, if the kernel syncs its grid.
  int64_t max_resident_blocks(const Dim3& block, int64_t dynamic_shared_bytes) const;

private:
  std::optional<runtime::Fault> start(const LaunchShape& shape, std::span<uint64_t> words,
                                      const runtime::Stream& stream) const;
  std::optional<runtime::Fault> launch_and_read_reports(const LaunchShape& shape,
                                                        std::span<uint64_t> words,
                                                        const runtime::Stream& stream,
                                                        std::string& printed) const;

  runtime::Device& device_;
  KernelModule module_; ///< Without its code.
  runtime::Handle function_ = nullptr;
  std::shared_ptr<void> code_owner_;
  runtime::CpuFunction cpu_function_ = {};
};

} // namespace ws::loader
