#pragma once

#include "codegen/linking.h"
#include "compiler/pipeline.h"

namespace ws::compiler {

/// Builds an object file of kernels, in the form of types/linked_abi.h.
class ObjectBuilder {
public:
  /// Adds variants to the kernel with this symbol: for each of `blocks`, and then for any block.
  void add(const std::string& symbol, const ir::Function& kernel, Options options, bool is_dense,
           std::vector<Dim3> blocks, const std::string& architecture,
           const std::string& libdevice_path);

  std::string link() const { return codegen::link_kernels(kernels_, objects_); }

private:
  codegen::LinkedKernels kernels_;
  std::vector<std::string> objects_;
};

} // namespace ws::compiler
