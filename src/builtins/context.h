#pragma once

#include "builtins/value.h"
#include "ir/builder.h"
#include "types/typing_rules.h"

namespace ws::builtins {

/// Where, and by which rules, an operation is being expanded into IR.
struct Context {
  ir::Builder& b;
  const TypingRules& rules;
  /// Calls anything that a kernel can, device functions included.
  std::function<Value(const Value& callee, const Arguments&)> call = {};

  /// Throws a CompileError that points at the builder's location.
  [[noreturn]] void fail(const std::string& problem, const std::string& remedy) const;

  /// `value` as the named kind, or an error that says `role` has to be one.
  const Scalar& scalar(const Value& value, std::string_view role) const;
  const Scalar& integer(const Value& value, std::string_view role) const;
  const Array& array(const Value& value, std::string_view role) const;
  DType dtype(const Value& value) const;

  ir::Value* as(const Scalar& scalar, DType dtype) const { return b.convert(scalar.value, dtype); }
  Scalar cast(const Scalar& scalar, ScalarType type) const;

  /// The dtype in which to compute a result of `type`: weak constants keep Python's precision.
  static DType working_dtype(ScalarType type, bool from_constants);
  /// Wraps a value that was computed in `working_dtype`.
  Scalar result(ir::Value* value, ScalarType type, bool from_constants) const;

  Scalar python_bool(bool truth) const;
  Scalar python_int(Int128 number) const;
  Scalar python_float(double number) const;
  /// A position or an extent.
  Scalar index(ir::Value* value, bool is_constant = false) const;
};

} // namespace ws::builtins
