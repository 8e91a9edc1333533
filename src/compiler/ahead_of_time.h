#pragma once

#include "codegen/linking.h"
#include "compiler/compilation.h"

namespace ws::compiler {

/// Builds an object file of kernels, in the form of abi/linked_kernel.h.
class ObjectBuilder {
public:
  /// Adds variants to the kernel with this symbol: for each of `blocks`, and then perhaps for any.
  void add(const std::string& symbol, const Compilation& code, bool is_dense,
           std::vector<Dim3> blocks, bool takes_other_blocks);

  std::string link() const { return codegen::link_kernels(kernels_, objects_); }

private:
  codegen::LinkedKernels kernels_;
  std::vector<std::string> objects_;
};

} // namespace ws::compiler
