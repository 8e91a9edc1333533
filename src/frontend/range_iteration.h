#pragma once

#include "frontend/patterns.h"

namespace ws::frontend {

/// The arithmetic of `for ... in range(...)`. It counts in int64, whatever the variable's type.
/// Its state is the counter, and whether the last step kept that within int64.
class RangeIteration {
public:
  RangeIteration(const Context& context, const std::vector<Value>& arguments);

  ir::Values initial_state() const;
  builtins::Scalar has_element(const ir::Values& state) const;
  builtins::Scalar element(const ir::Values& state) const;
  ir::Values next_state(const ir::Values& state) const;

private:
  ir::Value* ascends() const { return context_.b.lt(0, step_); }
  ir::Value* counter(const ir::Values& state) const;

  const Context& context_;
  ScalarType type_;
  ir::Value* start_;
  ir::Value* stop_ = nullptr;
  ir::Value* step_;
};

} // namespace ws::frontend
