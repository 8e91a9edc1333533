#pragma once

#include "frontend/frontend.h"
#include "frontend/patterns.h"

namespace ws::frontend {

/// The device functions of one kernel, each lowered once for each list of argument types.
class Program {
public:
  struct Instance {
    const syntax::Function* tree;
    std::vector<Value> parameters; ///< Patterns.
    const ir::Function* function;
    Value result; ///< A pattern.
  };

  Program(ir::Module& module, Precision precision, bool fastmath)
      : module_(module), precision_(precision), fastmath_(fastmath) {}

  const TypingRules& rules_for(const SourceFunction& function) const {
    return rules_of(function.dialect, precision_);
  }

  bool uses_fastmath(const SourceFunction& function) const {
    return fastmath_ || function.fastmath;
  }

  const Instance& instantiate(const Context& caller, const SourceFunction& callee,
                              const std::vector<Value>& arguments);

  /// Counts one level of recursion through the syntax, across calls, and bounds the total.
  class Nesting {
  public:
    Nesting(Program& program, const Context& context);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --program_.nesting_; }

  private:
    Program& program_;
  };

private:
  ir::Module& module_;
  Precision precision_;
  bool fastmath_; ///< The kernel's, which covers all that it calls.
  std::deque<Instance> instances_;
  std::vector<const syntax::Function*> in_progress_;
  int nesting_ = 0;
};

} // namespace ws::frontend
