#pragma once

#include "ir/builder.h"

namespace ws::ir {

/// Copies a function through a builder. A pass overrides `rewrite` for the ops that it changes;
/// whatever its changes make constant or unreachable folds away in the same walk.
class Rewriter {
public:
  Rewriter(const Function& source, Builder& builder);
  virtual ~Rewriter() = default;

  /// Gives the builder's empty function the source's parameters and body.
  void rewrite_function();
  /// Emits the source's body where the builder stands, and returns its results.
  Values rewrite_inline(const Values& arguments);
  /// The replacement for a source value.
  virtual Value* lookup(const Value* value);

  /// A pass that may decline sets this when it does more than copy.
  bool has_changed = false;

protected:
  /// Emits the replacement for `op` and binds its results.
  virtual void rewrite(const Op& op) { copy(op); }

  void copy(const Op& op);
  /// Copies an op that has no regions, with other operands.
  void copy_with(const Op& op, Values operands);
  /// Rewrites the region's ops from `first` on, until one ends the builder's region.
  void rewrite_ops(const Region& region, size_t first = 0);
  /// Emits a Scope that stands for the structured `op`, and lets `fill` build its body.
  void replace_with_scope(const Op& op, const std::function<void()>& fill);

  Values lookup_all(const Values& values);
  /// For a value that is the same in every round of `loop`: what it needs from in there is emitted
  /// here.
  Value* lookup_invariant(const Value* value, const Op& loop);
  void bind(const Value* from, Value* to) { values_[from->id] = to; }
  void bind_all(const Values& from, const Values& to);
  /// For a pass that drops some results or parameters: the replacements of those `given` values
  /// whose `receivers` it keeps, and the binding of those receivers.
  template <typename Keeps>
  Values lookup_kept(const Values& receivers, const Values& given, const Keeps& keeps) {
    Values kept;
    for (size_t at = 0; at < given.size(); ++at)
      if (keeps(receivers[at])) kept.push_back(lookup(given[at]));
    return kept;
  }
  template <typename Keeps>
  void bind_kept(const Values& receivers, const Values& kept, const Keeps& keeps) {
    auto next = kept.begin();
    for (const Value* receiver : receivers)
      if (keeps(receiver) && next != kept.end()) bind(receiver, *next++);
  }
  bool is_bound(const Value* value) const { return values_[value->id] != nullptr; }
  /// The op that Exits to `op` now name.
  Op*& replacement(const Op& op) { return targets_[op.id]; }
  /// Gives the builder's function the source's parameters.
  void copy_parameters();

  const Function& source;
  Builder& b;
  Location caller; ///< Added to every location while inlining.

private:
  void copy_structured(const Op& op);

  Values values_;
  std::vector<Op*> targets_;
};

/// An empty function with the same name and parameters.
FunctionPtr with_parameters_of(const Function& source);

/// A new function, made from `source` by a `Pass(source, builder, arguments...)`.
template <typename Pass, typename... Arguments>
FunctionPtr rewritten(const Function& source, Arguments&&... arguments) {
  auto result = std::make_unique<Function>(source.name());
  Builder builder(*result);
  Pass(source, builder, std::forward<Arguments>(arguments)...).rewrite_function();
  return result;
}

/// The same, but null unless the pass set `has_changed`.
template <typename Pass, typename... Arguments>
FunctionPtr rewritten_if_changed(const Function& source, Arguments&&... arguments) {
  auto result = std::make_unique<Function>(source.name());
  Builder builder(*result);
  Pass pass(source, builder, std::forward<Arguments>(arguments)...);
  pass.rewrite_function();
  return pass.has_changed ? std::move(result) : nullptr;
}

} // namespace ws::ir
