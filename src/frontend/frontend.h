#pragma once

#include "frontend/steps.h"
#include "frontend/syntax.h"
#include "types/argument_type.h"
#include "types/typing_rules.h"

namespace ws::frontend {

/// One of the signatures that a function was decorated with.
struct Declaration {
  Signature parameters;
  std::optional<ArgumentType> result = {};
};

/// A decorated Python function, or one that is nested in such.
struct SourceFunction : builtins::HostObject {
  std::shared_ptr<const syntax::Function> tree;
  std::shared_ptr<const Namespace> names; ///< Its closure, its globals and Python's builtins.
  std::map<std::string, Captured> defaults;
  std::vector<Declaration> declarations;
  Dialect dialect = Dialect::Jax;
  bool takes_callers_dialect = false; ///< As a method does, or one of our NumPy functions.
  /// Gives the derivative with respect to each parameter. It is set only if that is wanted.
  builtins::Host derivative_rule;
  bool fastmath = false;
  bool is_from_library = false; ///< It is ours, so a debugger does not enter it.
  bool is_nested = false;
  std::vector<std::string> closed_over; ///< The variables around a nested one that it reads.

  std::string describe() const override { return "the device function " + tree->name; }
};

/// What to lower a function for.
struct Request {
  Signature signature;
  bool x64 = false;
  std::map<const void*, Captured> constants = {}; ///< Those in the signature.
  /// It is a device function, and stores a number that it returns through a first parameter.
  bool is_function = false;
  bool is_for_derivative = false;
  /// The types of the HiddenArguments, which grows as names are looked up.
  std::shared_ptr<const Signature> hidden = std::make_shared<Signature>();
  /// If set, the kernel is typed for a debugger, and its sites are added here.
  std::vector<StepSite>* steps = nullptr;
};

/// Types the kernel for these arguments and turns it into IR: one thread's view, with one
/// parameter for each word of the arguments. Throws CompileError.
ir::Module lower_kernel(const SourceFunction& kernel, const Request& request);

/// The precision of a kernel that is handed these arguments.
inline Precision precision_for(const Signature& signature, bool x64) {
  return {.x64 = x64, .wide_weak_floats = has_strong_float64(signature)};
}

} // namespace ws::frontend
