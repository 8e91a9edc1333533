#include "builtins/value.h"

#include "builtins/builtin.h"
#include "support/text.h"

#include <algorithm>

namespace ws::builtins {

ir::Values Array::parts() const {
  ir::Values all{data};
  all.insert(all.end(), extents.begin(), extents.end());
  all.insert(all.end(), strides.begin(), strides.end());
  return all;
}

Array Array::with_parts(std::span<ir::Value* const> others) const {
  Array array = *this;
  array.data = others[0];
  std::ranges::copy(others.subspan(1, extents.size()), array.extents.begin());
  std::ranges::copy(others.subspan(1 + extents.size(), extents.size()), array.strides.begin());
  return array;
}

std::string describe(const Value& value) {
  if (const auto* scalar = value.as<Scalar>()) return to_string(scalar->type);
  if (const auto* array = value.as<Array>())
    return concat("a ", array->extents.size(), "-d ", array->element().name(), " array");
  if (const auto* tuple = value.as<Tuple>())
    return "a tuple " + tuple_text(tuple->elements, describe);
  if (const auto* object = value.as<Object>()) return object->type->description;
  if (const auto* dtype = value.as_static<DType>()) return concat("the dtype ", name_of(*dtype));
  if (const auto* type = value.as_static<const Composite*>()) return "the type " + (*type)->name;
  if (const auto* closure = value.as<Closure>()) return closure->function->describe();
  if (value.as_static<Ellipsis>()) return "...";
  if (const auto* builtin = value.as_static<const Builtin*>())
    return concat("the function ", (*builtin)->name);
  if (const auto* host = value.as_static<Host>()) return (*host)->describe();
  if (value.as_static<Bytes>()) return "bytes";
  if (value.as_static<std::string>()) return "a string";
  if (const auto* maybe = value.as<MaybeNone>()) return describe(maybe->value[0]) + " or None";
  if (value.as<BoundMethod>()) return "a method";
  if (value.as<Slice>()) return "a slice";
  return value.as<None>() ? "None" : "an unsupported value";
}

std::optional<Int128> constant_integer(const Value& value) {
  const auto* scalar = value.as<Scalar>();
  if (!scalar || !scalar->is_constant || !is_integer(scalar->type.dtype)) return std::nullopt;
  return scalar->value->integer();
}

Value bytes_as_array(ir::Builder& b, const Value& value) {
  const auto* bytes = value.as_static<Bytes>();
  if (!bytes) return value;
  return Array{
      DType::UInt8, false, b.address(bytes->memory), {b.int64(bytes->memory->count)}, {b.int64(1)}};
}

std::vector<Value> elements_of(const Value& value) {
  const auto* tuple = value.as<Tuple>();
  return tuple ? tuple->elements : std::vector{value};
}

} // namespace ws::builtins
