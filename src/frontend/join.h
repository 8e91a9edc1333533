#pragma once

#include "frontend/patterns.h"

namespace ws::frontend {

/// A function's variables, by slot; null where unassigned. The same pointer means the same value.
using Variables = std::vector<std::shared_ptr<const Value>>;

/// What holds at one point of a function.
struct State {
  Variables variables;
  Value value = {}; ///< That of the conditional expression or the `return` that ends here.
};

/// The paths that meet at the end of one structured op. Their Exits are emitted only once all are
/// known, because only then are the unified types.
class Join {
public:
  /// `names` are the variables' names. `subject` names the states' value in messages.
  Join(const Context& context, ir::Op& op, Variables before, const std::vector<std::string>& names,
       std::string subject = "this expression");

  /// Adds a path that ends where the builder stands.
  void add(State state);
  size_t path_count() const { return paths_.size(); }
  void forget_paths_from(size_t count) { paths_.resize(count); }

  /// Ends every path, and gives the state after the op; none if no path gets there.
  std::optional<State> finish();

private:
  struct Path {
    ir::Region* region = nullptr;
    Location location;
    State state;
  };

  /// `pick(path)` gives that path's value, or null.
  template <typename Pick> Value pattern_of(const Pick& pick, const std::string& subject) const;
  bool needs_result(size_t slot) const;

  const Context& context_;
  ir::Op& op_;
  Variables before_;
  const std::vector<std::string>& names_;
  std::string subject_;
  std::vector<Path> paths_;
};

inline Value unassigned_on_some_path(const std::string& subject) {
  return builtins::Unusable{subject + " is not assigned on every path",
                            "Assign it before the `if` or the loop."};
}

inline std::string variable_subject(const std::string& name) { return "'" + name + "'"; }

} // namespace ws::frontend
