#pragma once

#include "builtins/math/complex_arithmetic.h"
#include "builtins/value.h"
#include "types/typing_rules.h"

namespace ws::builtins {

/// Where, and by which rules, an operation is being expanded into IR.
struct Context {
  ir::Builder& b;
  const TypingRules& rules;
  bool fastmath = false;
  /// Calls anything that a kernel can, device functions included.
  std::function<Value(const Value& callee, const Arguments&)> call = {};
  /// The result of the first argument's own method of that name, if its class has one.
  std::function<std::optional<Value>(const std::string& name, const Arguments&)> call_method =
      [](const std::string&, const Arguments&) { return std::nullopt; };
  /// Branches to the `arm` for an int64 position below `count`.
  std::function<Value(ir::Value* position, int64_t count, const std::function<Value(int64_t)>& arm)>
      choose = {};
  /// Gives the memory of a shared array, which is the same each time that its line is lowered.
  std::function<std::shared_ptr<const ir::Allocation>(const ir::Allocation&)> static_memory = {};
  std::function<void()> note_breakpoint = {};

  /// Throws a CompileError that points at the builder's location.
  [[noreturn]] void fail(const std::string& problem, const std::string& remedy) const;

  /// A new tuple or closure, unless it holds too much.
  Value within_limits(Value bundle) const;

  /// What a MaybeNone holds, which the thread checks for; or any other value as it is.
  Value present(const Value& value) const;

  /// Truncates a float, or those in a tuple, if the rules allow that of bounds.
  Value as_bound(Value value) const;

  /// `value` as the named kind, or an error that says `role` has to be one.
  const Scalar& number(const Value& value, std::string_view role) const;
  /// A number that is not complex.
  const Scalar& scalar(const Value& value, std::string_view role) const;
  const Scalar& integer(const Value& value, std::string_view role) const;
  const Array& array(const Value& value, std::string_view role) const;
  DType dtype(const Value& value) const;
  /// A dtype, or any other type that an array can hold.
  ElementType element_type(const Value& value) const;

  /// Converts to a dtype that is not complex. Of those, a complex number converts only to bool.
  ir::Value* as(const Scalar& scalar, DType dtype) const;
  ir::Term term(const Scalar& scalar, DType dtype) const { return {b, as(scalar, dtype)}; }
  Complex as_complex(const Scalar& scalar, DType dtype) const;
  Scalar cast(const Scalar& scalar, ScalarType type) const;

  /// The dtype in which to compute a result of `type`: weak constants keep Python's precision.
  static DType working_dtype(ScalarType type, bool from_constants);
  /// Wraps a value that was computed in `working_dtype`.
  Scalar result(ir::Value* value, ScalarType type, bool from_constants) const;
  Scalar result(Complex z, ScalarType type, bool from_constants) const;

  Scalar python_bool(bool truth) const;
  Scalar python_int(Int128 number) const;
  Scalar python_float(double number) const;
  Scalar python_complex(double real, double imag) const;
  /// A position or an extent.
  Scalar index(ir::Value* value, bool is_constant = false) const;
};

/// The IR values of a number, converted to a dtype of at least its kind: one, or two if complex.
ir::Values parts_of(ir::Builder& b, const Scalar& scalar, DType dtype);
Scalar from_parts(std::span<ir::Value* const> parts, ScalarType type);
Scalar select_number(ir::Builder& b, ir::Value* condition, const Scalar& yes, const Scalar& no,
                     ScalarType type);

} // namespace ws::builtins
