#include "builtins/context.h"

#include "builtins/builtin.h"
#include "builtins/narrow_types.h"
#include "ir/errors.h"
#include "support/text.h"

#include <algorithm>

namespace ws::builtins {
namespace {

constexpr int max_bundled_values = 65'536;
constexpr int max_bundle_depth = 100;

bool fits(const Value& value, int& values_left, int depth_left) {
  const auto* closure = value.as<Closure>();
  const Tuple* tuple = closure ? &closure->parts : value.as<Tuple>();
  if (!tuple) return true;
  values_left -= static_cast<int>(tuple->elements.size());
  return values_left >= 0 && depth_left > 0 &&
         std::ranges::all_of(tuple->elements, [&](const Value& element) {
           return fits(element, values_left, depth_left - 1);
         });
}

} // namespace

Value Context::within_limits(Value bundle) const {
  if (int left = max_bundled_values; !fits(bundle, left, max_bundle_depth))
    fail(concat("a tuple or a closure can hold ", max_bundled_values, " values, nested ",
                max_bundle_depth, " deep"),
         "Use an array.");
  return bundle;
}
namespace {

constexpr const char* take_a_part = "Take its .real, its .imag or its abs(); or use cmath.";

} // namespace

void Context::fail(const std::string& problem, const std::string& remedy) const {
  throw CompileError(b.location, problem, remedy);
}

Value Context::present(const Value& value) const {
  const auto* maybe = value.as<MaybeNone>();
  if (!maybe) return value;
  b.check(maybe->is_present, FaultKind::NoneValue);
  return maybe->value[0];
}

Value Context::as_bound(Value value) const {
  if (auto* tuple = std::get_if<Tuple>(&value))
    for (Value& element : tuple->elements) element = as_bound(element);
  const auto* real = value.as<Scalar>();
  if (!real || !is_float(real->type.dtype) || !rules.truncates_bounds()) return value;
  return cast(*real, {DType::Int64});
}

const Scalar& Context::number(const Value& value, std::string_view role) const {
  if (const auto* found = value.as<Scalar>()) return *found;
  fail(concat(role, " must be a number, not ", describe(value)),
       value.as<Array>() ? "A thread works on one element at a time: index the array, as in a[i]."
                         : "Use a bool, an integer or a float.");
}

const Scalar& Context::scalar(const Value& value, std::string_view role) const {
  const Scalar& found = number(value, role);
  if (found.imag) fail(concat(role, " must be a real number, not ", describe(value)), take_a_part);
  return found;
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
    if ((*builtin)->name == "complex") return DType::Complex128;
  }
  const auto* text = value.as_static<std::string>();
  fail(concat("the element type must be a dtype, not ", text ? "'" + *text + "'" : describe(value)),
       "Use a NumPy type such as np.float32.");
}

ElementType Context::element_type(const Value& value) const {
  const auto* composite = value.as_static<const Composite*>();
  return composite && (*composite)->bytes > 0 ? ElementType{.composite = *composite}
                                              : ElementType{dtype(value)};
}

ir::Value* Context::as(const Scalar& scalar, DType dtype) const {
  if (scalar.imag && dtype == DType::Bool)
    return (!is_zero({{b, scalar.value}, {b, scalar.imag}})).value();
  if (scalar.imag)
    fail(concat("converting ", describe(scalar), " to ", name_of(dtype),
                " would drop its imaginary part"),
         take_a_part);
  if (scalar.type.dtype != DType::Float16 || !is_integer(dtype) || !rules.has_float16_quirks())
    return b.convert(scalar.value, dtype);
  const ir::Term x(b, scalar.value);
  const ir::Term nearest = ir::call(ir::MathFunction::Rint, x).to(dtype);
  return (bits_of(dtype) == 64 ? where(is_nan(x), 0x1p63, nearest) : nearest).value();
}

Complex Context::as_complex(const Scalar& scalar, DType dtype) const {
  const ir::Values parts = parts_of(b, scalar, dtype);
  return {{b, parts[0]}, {b, parts[1]}};
}

Scalar Context::cast(const Scalar& scalar, ScalarType type) const {
  if (is_narrow(type.dtype))
    return decode_narrow(b, encode_narrow(*this, scalar, type.dtype), type.dtype);
  const DType dtype = working_dtype(type, scalar.is_constant);
  return is_complex(dtype) ? result(as_complex(scalar, dtype), type, scalar.is_constant)
                           : result(as(scalar, dtype), type, scalar.is_constant);
}

DType Context::working_dtype(ScalarType type, bool from_constants) {
  if (!from_constants || !type.is_weak() || !is_inexact(type.dtype)) return type.dtype;
  return is_complex(type.dtype) ? DType::Complex128 : DType::Float64;
}

Scalar Context::result(ir::Value* value, ScalarType type, bool from_constants) const {
  if (from_constants && value->is_constant()) return {value, type, true};
  return {b.convert(value, type.dtype), type};
}

Scalar Context::result(Complex z, ScalarType type, bool from_constants) const {
  const Scalar computed{z.real.value(), type, true, z.imag.value()};
  if (from_constants && computed.value->is_constant() && computed.imag->is_constant())
    return computed;
  return from_parts(parts_of(b, computed, type.dtype), type);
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

Scalar Context::python_complex(double real, double imag) const {
  return {b.real(DType::Float64, real), complex_of(rules.python_float()), true,
          b.real(DType::Float64, imag)};
}

Scalar Context::index(ir::Value* value, bool is_constant) const {
  return result(value, rules.index(value->type.dtype), is_constant);
}

ir::Values parts_of(ir::Builder& b, const Scalar& scalar, DType dtype) {
  const DType component = component_of(dtype);
  ir::Values parts{b.convert(scalar.value, component)};
  if (is_complex(dtype))
    parts.push_back(scalar.imag ? b.convert(scalar.imag, component) : b.constant(component, 0));
  return parts;
}

Scalar from_parts(std::span<ir::Value* const> parts, ScalarType type) {
  return {parts[0], type, false, is_complex(type.dtype) ? parts[1] : nullptr};
}

Scalar select_number(ir::Builder& b, ir::Value* condition, const Scalar& yes, const Scalar& no,
                     ScalarType type) {
  ir::Values chosen = parts_of(b, yes, type.dtype);
  const ir::Values otherwise = parts_of(b, no, type.dtype);
  for (size_t at = 0; at < chosen.size(); ++at)
    chosen[at] = b.select(condition, chosen[at], otherwise[at]);
  return from_parts(chosen, type);
}

} // namespace ws::builtins
