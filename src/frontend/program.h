#pragma once

#include "frontend/frontend.h"
#include "frontend/patterns.h"

#include <exception>

namespace ws::frontend {

/// A function called itself before the type of its result was known. The path of that call is given
/// up; the others say what the function returns, and then it is lowered again.
struct UnknownResult : std::exception {};

/// The device functions of one kernel, each lowered once for each list of argument types and of
/// integer constants among them. A constexpr parameter keeps a float constant too.
class Program {
public:
  Program(Precision precision, bool fastmath, bool is_for_derivative)
      : precision_(precision), fastmath_(fastmath), is_for_derivative_(is_for_derivative) {}

  const TypingRules& rules_for(const SourceFunction& function) const {
    return rules_of(function.dialect, precision_);
  }

  bool uses_fastmath(const SourceFunction& function) const {
    return fastmath_ || function.fastmath;
  }

  /// There is an argument for each parameter; and then, for a nested function, its Closure.
  Value call(const Context& caller, const SourceFunction& callee, std::vector<Value> arguments);
  std::vector<ir::FunctionPtr> take_functions();

  /// `function`, or its twin for a caller of this dialect.
  const SourceFunction& as_called_from(const SourceFunction& function, Dialect dialect);
  const SourceFunction& as_called_from(SourceFunction&&, Dialect) = delete;

  /// By the line that makes one, the types that its function was called with, and its size.
  std::map<std::pair<Location, std::string>, std::shared_ptr<const ir::Allocation>> shared_arrays;

  /// One for each lambda or nested `def`, however often it is lowered.
  std::map<std::pair<const syntax::Function*, Dialect>, std::shared_ptr<SourceFunction>>
      nested_functions;

  std::vector<StepSite>* steps = nullptr; ///< See Request.

  /// The functions whose rules for their derivatives are being lowered.
  std::set<const syntax::Function*> rules_in_progress;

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
  struct Instance {
    const SourceFunction* source;
    const Declaration* declaration;
    std::vector<Value> parameters;                     ///< Patterns.
    std::vector<std::optional<Int128>> constants = {}; ///< For each number among them.
    ir::FunctionPtr function = {};
    std::optional<Value> result = {}; ///< A pattern. Until the instance is finished, a guess.
    ir::Values result_parts = {};     ///< Of the types that a call gives.
    bool is_finished = false;
    bool is_recursive = false;
  };

  bool keeps_constants(const SourceFunction& callee) const;
  const Instance& instantiate(const Context& caller, Instance wanted, const ir::Values& operands);
  void lower_until_settled(const Context& caller, Instance& instance, const ir::Values& operands);
  Value lower(Instance& instance, const ir::Values& operands);
  void discard_from(size_t first);

  Precision precision_;
  bool fastmath_; ///< The kernel's, which covers all that it calls.
  bool is_for_derivative_;
  std::deque<Instance> instances_;
  std::map<const SourceFunction*, SourceFunction> in_other_dialect_;
  std::vector<ir::FunctionPtr> discarded_; ///< Patterns may still point into them.
  int nesting_ = 0;
};

} // namespace ws::frontend
