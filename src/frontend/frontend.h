#pragma once

#include "frontend/syntax.h"
#include "types/argument_type.h"
#include "types/typing_rules.h"

namespace ws::frontend {

/// A decorated Python function.
struct SourceFunction : builtins::HostObject {
  std::shared_ptr<const syntax::Function> tree;
  std::shared_ptr<const Namespace> names; ///< Its closure, its globals and Python's builtins.
  std::vector<Captured> defaults;         ///< Of its last parameters.
  Dialect dialect = Dialect::Jax;
  bool fastmath = false;

  std::string describe() const override { return "the device function " + tree->name; }
};

/// Types the kernel for these arguments and turns it into IR: one thread's view, with one
/// parameter for each word of the arguments. Throws CompileError.
ir::Module lower_kernel(const SourceFunction& kernel, const Signature& signature, bool x64 = false);

/// The precision of a kernel that is handed these arguments.
inline Precision precision_for(const Signature& signature, bool x64) {
  return {.x64 = x64, .wide_weak_floats = has_strong_float64(signature)};
}

} // namespace ws::frontend
