#include "builtins/context.h"

#include "builtins/builtin.h"
#include "ir/errors.h"
#include "types/text.h"

namespace ws::builtins {

void Context::fail(const std::string& problem, const std::string& remedy) const {
  throw CompileError(b.location, problem, remedy);
}

const Scalar& Context::scalar(const Value& value, std::string_view role) const {
  if (const auto* found = value.as<Scalar>()) return *found;
  fail(concat(role, " must be a number, not ", describe(value)),
       value.as<Array>() ? "A thread works on one element at a time: index the array, as in a[i]."
                         : "Use a bool, an integer or a float.");
}

const Scalar& Context::integer(const Value& value, std::string_view role) const {
  const auto* found = value.as<Scalar>();
  if (found && is_integer(found->type.dtype)) return *found;
  fail(concat(role, " must be an integer, not ", describe(value)),
       found ? "Convert it with int(), or divide with // instead of /." : "Use an integer.");
}

const Array& Context::array(const Value& value, std::string_view role) const {
  if (const auto* found = value.as<Array>()) return *found;
  fail(concat(role, " must be an array, not ", describe(value)),
       "Use an array argument, or a shared or local array.");
}

DType Context::dtype(const Value& value) const {
  if (const auto* dtype = value.as_static<DType>()) return *dtype;
  if (const auto* name = value.as_static<std::string>())
    if (const std::optional<DType> dtype = find_dtype(*name)) return *dtype;
  if (const auto* builtin = value.as_static<const Builtin*>()) {
    if ((*builtin)->name == "bool") return DType::Bool;
    if ((*builtin)->name == "int") return DType::Int64;
    if ((*builtin)->name == "float") return DType::Float64;
  }
  fail(concat("the element type must be a dtype, not ", describe(value)),
       "Use a NumPy type such as np.float32.");
}

Scalar Context::cast(const Scalar& scalar, ScalarType type) const {
  return result(as(scalar, working_dtype(type, scalar.is_constant)), type, scalar.is_constant);
}

DType Context::working_dtype(ScalarType type, bool from_constants) {
  return from_constants && type.is_weak() && is_float(type.dtype) ? DType::Float64 : type.dtype;
}

Scalar Context::result(ir::Value* value, ScalarType type, bool from_constants) const {
  if (from_constants && value->is_constant()) return {value, type, true};
  return {b.convert(value, type.dtype), type};
}

Scalar Context::python_bool(bool truth) const { return {b.boolean(truth), {DType::Bool}, true}; }

Scalar Context::python_int(Int128 number) const {
  if (holds(DType::Int64, number)) return {b.int64(number), rules.python_int(), true};
  if (holds(DType::UInt64, number))
    return {b.constant(DType::UInt64, number), {DType::UInt64}, true};
  fail(concat("the integer ", to_string(number), " does not fit in 64 bits"),
       "Write it as a float, or reduce it modulo 2**64.");
}

Scalar Context::python_float(double number) const {
  return {b.real(DType::Float64, number), rules.python_float(), true};
}

Scalar Context::index(ir::Value* value, bool is_constant) const {
  return result(value, rules.index(value->type.dtype), is_constant);
}

} // namespace ws::builtins
