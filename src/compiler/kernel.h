#pragma once

#include "compiler/specialization.h"

namespace ws::compiler {

/// A decorated function and everything compiled from it. Launches, inspection, ahead-of-time export
/// and JAX all get their code here.
///
/// One thread at a time may use it, which Python's lock ensures. Its specializations are for any.
class Kernel {
public:
  Kernel(frontend::syntax::Function tree, Dialect dialect, bool is_device_function, Options options)
      : tree(std::make_shared<const frontend::syntax::Function>(std::move(tree))), dialect(dialect),
        is_device_function(is_device_function), options(std::move(options)) {}

  const std::shared_ptr<const frontend::syntax::Function> tree;
  const Dialect dialect;
  const bool is_device_function;
  const Options options;
  /// The signatures that it was decorated with, if any.
  std::vector<frontend::Declaration> declarations;

  /// Null unless it has been typed for these arguments.
  Specialization* find(const Signature& signature, bool x64) const;
  /// Types `source`, which is this kernel with the names that it captures. Throws CompileError.
  Specialization& specialize(const frontend::SourceFunction& source,
                             const frontend::Request& request);

private:
  std::vector<std::shared_ptr<Specialization>> specializations_;
};

} // namespace ws::compiler
