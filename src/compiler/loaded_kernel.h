#pragma once

#include "codegen/jit.h"
#include "compiler/pipeline.h"
#include "runtime/cpu_launch.h"
#include "runtime/stream.h"

namespace ws::compiler {

/// A thread of a running kernel raised, or did something that Python would raise for.
class KernelFault : public std::runtime_error {
public:
  KernelFault(const passes::ReportSite& site, const std::string& message)
      : std::runtime_error(message), kind_(site.kind),
        exception_(site.message ? site.message->exception : 0) {}

  ir::FaultKind kind() const { return kind_; }
  /// Of a fault of kind Raise: see ir::Message.
  int64_t exception() const { return exception_; }

private:
  ir::FaultKind kind_;
  int64_t exception_;
};

/// A kernel compiled and loaded for one device and block shape. Any number of threads may launch it
/// at once.
class LoadedKernel {
public:
  LoadedKernel(const ir::Function& kernel, const Options& options, const Dim3& block,
               runtime::Device& device, const std::string& libdevice_path = "");

  const Dim3& block() const { return layout_.block; }
  runtime::Device& device() const { return device_; }

  /// Only queues the launch, unless it is on the CPU or the kernel can report something. Then it
  /// waits, appends to `printed`, and may throw KernelFault.
  void launch(const LaunchShape& shape, std::span<uint64_t> words, const runtime::Stream& stream,
              std::string& printed) const;

private:
  std::optional<runtime::Fault> launch_and_read_reports(const LaunchShape& shape,
                                                        std::span<uint64_t> words,
                                                        const runtime::Stream& stream,
                                                        std::string& printed) const;

  runtime::Device& device_;
  passes::GangLayout layout_;
  passes::Reports reports_;
  std::vector<passes::ReportSite> fault_sites_;
  runtime::Handle function_ = nullptr;
  std::optional<codegen::LoadedCode> cpu_code_;
  runtime::CpuFunction cpu_function_ = {};
};

} // namespace ws::compiler
