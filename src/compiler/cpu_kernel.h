#pragma once

#include "codegen/jit.h"
#include "compiler/pipeline.h"

namespace ws::compiler {

/// A thread of a running kernel did something that Python would raise for.
class KernelFault : public std::runtime_error {
public:
  KernelFault(ir::FaultKind kind, const std::string& message)
      : std::runtime_error(message), kind_(kind) {}
  ir::FaultKind kind() const { return kind_; }

private:
  ir::FaultKind kind_;
};

/// A kernel compiled and loaded for one block shape. Any number of threads may launch it at once.
class CpuKernel {
public:
  CpuKernel(const ir::Function& kernel, const Options& options, const Dim3& block)
      : CpuKernel(lower_for_cpu(kernel, options, block)) {}

  const Dim3& block() const { return layout_.block; }

  /// Returns once every block has finished. Throws KernelFault.
  void launch(const LaunchShape& shape, const uint64_t* arguments) const;

private:
  explicit CpuKernel(const CpuProgram& program);

  passes::GangLayout layout_;
  int64_t scratch_bytes_;
  std::vector<passes::FaultSite> fault_sites_;
  codegen::LoadedCode code_;
};

} // namespace ws::compiler
