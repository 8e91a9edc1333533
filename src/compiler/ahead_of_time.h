#pragma once

#include "abi/cpu_levels.h"
#include "codegen/linking.h"
#include "compiler/compilation.h"

namespace ws::compiler {

/// Builds an object file of kernels, in the form of abi/linked_kernel.h.
class ObjectBuilder {
public:
  ObjectBuilder(std::string_view cpu_architecture, bool uses_sleef)
      : levels_(cpu_levels_of(cpu_architecture)), uses_sleef_(uses_sleef) {}

  /// Adds variants to the kernel with this symbol: for each of `blocks`, and then perhaps for any.
  void add(const std::string& symbol, const Compilation& code, bool is_dense,
           std::vector<Dim3> blocks, bool takes_other_blocks);

  std::string link() const { return codegen::link_kernels(kernels_, objects_, levels_.back()); }

  /// One variant to look at. For a CPU, it is this machine's if that is of the architecture.
  std::string show(const Compilation& code, codegen::Output output) const;

private:
  CpuLevels levels_;
  bool uses_sleef_;
  codegen::LinkedKernels kernels_;
  std::vector<std::string> objects_;
};

} // namespace ws::compiler
