// What a `for` loop runs over.
#pragma once

#include "builtins/ranges.h"
#include "frontend/patterns.h"

namespace ws::frontend {

/// The state of a loop is a counter, and whether the last step kept that within int64.
class Iteration {
public:
  using Element = std::function<Value(const builtins::Scalar& counter)>;

  /// Over a range, a tuple, or the first axis of an array.
  Iteration(const Context& context, const Value& iterable);
  static Iteration enumerated(const Iteration& inner, const builtins::Scalar& first);
  static Iteration zipped(const std::vector<Iteration>& all);
  static Iteration reversed(const Iteration& inner);
  /// Throws CompileError unless its length is a constant, and within the limit.
  static Iteration unrolled(Iteration inner);

  ir::Values initial_state() const;
  builtins::Scalar has_element(const ir::Values& state) const;
  Value element(const ir::Values& state) const;
  ir::Values next_state(const ir::Values& state) const;

  /// A tuple's elements may differ in type, so a loop that involves one is unrolled this often.
  std::optional<int64_t> unrolled_count() const { return unrolled_count_; }
  builtins::Scalar has_element_at(int64_t position) const;
  Value element_at(const builtins::Scalar& position) const;

private:
  /// Counts from 0 to `length`.
  Iteration(const Context& context, ir::Value* length, Element element,
            std::optional<int64_t> unrolled_count);

  ir::Value* ascends() const { return context_.b.lt(0, range_.step); }
  ir::Value* counter(const ir::Values& state) const;
  ir::Value* length() const { return element_ ? range_.stop : range_.length(context_.b); }

  const Context& context_;
  builtins::Range range_;
  Element element_; ///< Empty if the counter itself is the element.
  std::optional<int64_t> unrolled_count_;
};

} // namespace ws::frontend
