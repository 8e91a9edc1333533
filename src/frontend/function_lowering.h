#pragma once

#include "builtins/builtin.h"
#include "frontend/join.h"
#include "frontend/materialize.h"
#include "frontend/program.h"
#include "ir/errors.h"

#include <unordered_map>

namespace ws::frontend {

class Iteration;

/// Types one function and emits its IR, in a single walk over its syntax. The methods are spread
/// over the files that are named below.
class FunctionLowering {
public:
  enum class Role : uint8_t { Kernel, Device };

  FunctionLowering(Program& program, const SourceFunction& source, ir::Builder& builder, Role role);

  /// Returns the pattern of the function's result.
  Value run(const std::vector<Value>& arguments, const Declaration* declaration);

private:
  using Expression = syntax::Expression;
  using Statement = syntax::Statement;
  using Scalar = builtins::Scalar;

  /// A read of a variable that no path so far has assigned. Inside a loop, a later line may yet.
  struct UnassignedRead : CompileError {
    using CompileError::CompileError;
  };

  struct LoopExits {
    Join* on_break;
    Join* on_continue;
  };

  // statements.cpp
  void lower(const syntax::Block& block);
  void lower(const Statement& statement);
  void lower_raise(const Statement& statement);
  void lower_return(const Statement& statement);
  /// Ends the current path at `join`.
  void leave(Join& join, Value value = {});
  /// Goes on from where the paths of `join`, which belongs to `op`, meet.
  Value resume_after(Join& join, ir::Op& op);
  /// Lowers the arm that a constant condition selects, or else both.
  Value branch(const Scalar& condition, const std::function<Value()>& then,
               const std::function<Value()>& otherwise);
  /// Lowers the `arm` of each position from `first` up to `end`.
  Value choose(ir::Value* position, int64_t first, int64_t end,
               const std::function<Value(int64_t)>& arm);
  /// Runs `lower_path`. In a loop, an UnassignedRead only abandons that path, for now; and so
  /// does an UnknownResult anywhere.
  void attempt(const std::function<void()>& lower_path);

  // assignments.cpp
  struct Place {
    Value container;
    Value key;
  };
  Place place_of(const Expression& target);
  void write_item(const Place& place, const Value& value);
  void assign(const Expression& target, const Value& value);
  void unpack(const std::vector<Expression>& targets, const Value& value);
  void update(const Statement& statement);

  // loops.cpp
  Iteration iteration_of(const Expression& iterable);
  void lower_for(const Statement& loop);
  void lower_unrolled(const Statement& loop, const Iteration& iteration, int64_t count);
  void lower_loop(const Statement& loop, const Iteration* range);
  bool try_loop(const Statement& loop, const Iteration* range, const std::vector<size_t>& slots);
  void lower_iteration(const Statement& loop, const Iteration* range, Join& on_break);
  /// Runs the loop's `else` and leaves the loop, unless `goes_on` holds.
  void leave_unless(const Scalar& goes_on, const Statement& loop, Join& on_break);
  void lower_body(const Statement& loop, Join& on_break);
  /// Widens the patterns of the loop's variables to hold their current values too.
  bool widen_header(const Statement& loop, const std::vector<size_t>& slots);
  ir::Values carried_values(const Statement& loop, const std::vector<size_t>& slots);

  // expressions.cpp
  Value evaluate(const Expression& expression);
  std::vector<Value> evaluate_operands(const Expression& expression, size_t first = 0);
  Value evaluate_strict(const Expression& expression);
  Scalar evaluate_condition(const Expression& expression);
  Value short_circuit(const Expression& expression, size_t at, bool as_condition);
  Value compare_chain(const Expression& expression, size_t at, const Value& left);
  Value read_name(const std::string& name);
  Value read_item(const Value& container, const Value& key);

  // members.cpp
  Value read_attribute(const Value& owner, const std::string& name);
  std::optional<Member> find_member(const Value& owner, const std::string& name) const;
  std::optional<Value> call_method(const std::string& name, const std::vector<Value>& arguments);
  Value as_iterable(const Value& value) const;
  Value multiply_matrices(const std::vector<Value>& operands);

  // calls.cpp
  Value call(const Expression& expression);
  /// `given` is called once the callee is known to be callable. The last ones are `keywords`.
  Value call(const Value& callee, const std::function<std::vector<Value>()>& given,
             const std::vector<std::string>& keywords);
  Value call_device_function(const Value& callee, std::vector<Value> given,
                             const std::vector<std::string>& keywords);
  std::vector<Value> arguments_of(const builtins::Builtin& builtin, std::vector<Value> given,
                                  const std::vector<std::string>& keywords) const;

  // closures.cpp
  Value define_closure(const Expression& definition);
  /// Gives each of this function's closures within `value` the variables that it reads.
  Value bind_closures(Value value, int depth = 0);
  void receive_closure(const builtins::Closure& own);
  /// What a function returns: `result`, and with it the variables that it declares nonlocal.
  Value with_nonlocals(Value result);
  /// Assigns those variables, and gives the result.
  Value take_nonlocals(const SourceFunction& callee, const builtins::Closure& closure,
                       Value returned);

  // steps.cpp
  void note_step(StepKind kind);

  // derivative_rules.cpp
  /// `result`, with the slopes that the callee's rule gives for these arguments.
  Value apply_derivative_rule(const SourceFunction& callee, const std::vector<Value>& arguments,
                              const Value& result);

  Program& program_;
  const SourceFunction& source_;
  ir::Builder& b_;
  Context context_;
  Role role_;
  const Declaration* declaration_ = nullptr;

  /// What tells this function's shared arrays from others of the same line: the types of its
  /// arguments, and the rounds of the unrolled loops that are being lowered.
  std::string instance_name_;

  std::vector<std::string> names_;
  std::unordered_map<std::string, size_t> slots_;
  Variables variables_;
  bool reachable_ = true;
  std::vector<std::string> assigned_by_closures_; ///< So any loop may change them.

  Join returns_;
  std::vector<LoopExits> loops_;
  /// The patterns of each loop's variables. They are kept, so that an inner loop starts from what
  /// it has learnt when an outer one is lowered again; otherwise nesting would cost exponentially.
  std::unordered_map<const Statement*, Variables> loop_headers_;
  int loop_depth_ = 0;
  std::optional<UnassignedRead> deferred_;
  int paths_given_up_ = 0; ///< At an UnknownResult.
};

} // namespace ws::frontend
