#include "builtins/attributes.h"

#include "builtins/array_methods.h"
#include "builtins/composites.h"
#include "builtins/flat_loops.h"
#include "builtins/subscripts.h"
#include "builtins/vectors.h"
#include "builtins/views.h"
#include "support/text.h"
#include "types/argument_type.h"

namespace ws::builtins {
namespace {

Scalar extent_value(const Context& context, ir::Value* extent) {
  return context.index(extent, extent->is_constant());
}

Tuple extent_values(const Context& context, const ir::Values& extents) {
  Tuple all;
  for (ir::Value* extent : extents) all.elements.emplace_back(extent_value(context, extent));
  return all;
}

/// A local array's strides depend on a layout that is chosen later, and has to allow for this.
ir::Values shown_strides(ir::Builder& b, const Array& array) {
  ir::Values strides = array.strides;
  for (ir::Value*& stride : strides)
    if (!stride->is_constant()) stride = b.emit(ir::Opcode::ShowStride, stride->type, {stride});
  return strides;
}

Value conjugate(const Context& context, Scalar number, const Arguments& /*arguments*/) {
  if (number.imag) number.imag = context.b.negate(number.imag);
  return number;
}

Value view_number(const Context& context, Scalar number, const Arguments& arguments) {
  const DType dtype = context.dtype(arguments[0]);
  if (number.imag || is_complex(dtype) || is_narrow(dtype) ||
      bits_of(dtype) != bits_of(number.type.dtype))
    context.fail(concat("cannot view ", describe(number), " as ", name_of(dtype)),
                 "Both must be real types of the same size.");
  return Scalar{context.b.bitcast(number.value, dtype), {dtype}};
}

Object number_method(const Context& context, const Scalar& number, const std::string& name,
                     std::vector<std::string> parameters,
                     Value (*expand)(const Context&, Scalar, const Arguments&)) {
  ObjectType method{concat(describe(number), ".", name)};
  method.parameters = std::move(parameters);
  method.call = [type = number.type, expand](const Context& inner, const ir::Values& parts,
                                             const Arguments& arguments) {
    return expand(inner, from_parts(parts, type), arguments);
  };
  return {std::make_shared<const ObjectType>(std::move(method)),
          parts_of(context.b, number, number.type.dtype)};
}

std::optional<Value> number_attribute(const Context& context, const Scalar& number,
                                      const std::string& name) {
  const ScalarType part = component_of(number.type);
  if (name == "real" || (name == "value" && number.enumeration))
    return Scalar{number.value, part, number.is_constant};
  if (name == "imag")
    return number.imag ? Scalar{number.imag, part, number.is_constant}
                       : context.cast(context.python_int(0), part);
  if (name == "dtype") return Static{number.type.dtype};
  if (name == "conjugate") return number_method(context, number, name, {}, conjugate);
  if (name == "view") return number_method(context, number, name, {"dtype"}, view_number);
  return std::nullopt;
}

std::optional<Value> plain_array_attribute(const Context& context, const Array& array,
                                           const std::string& name) {
  ir::Builder& b = context.b;
  if (name == "ndim") return context.python_int(std::ssize(array.extents));
  if (name == "dtype") return array.composite ? Static{array.composite} : Static{array.dtype};
  if (name == "shape") return extent_values(context, array.extents);
  if (name == "strides") return extent_values(context, shown_strides(b, array));
  if (name == "size") return extent_value(context, element_count(b, array));
  if (name == "itemsize") return context.python_int(array.element().bytes());
  if (name == "nbytes")
    return extent_value(context, b.mul(element_count(b, array), array.element().bytes()));
  if (name == "flat") return flat_view(array);
  if (name == "T") return transposed(array);
  if (!array.composite && (name == "real" || name == "imag"))
    return complex_part(b, array, name == "imag");
  return array_method(array, name);
}

std::optional<Value> array_attribute(const Context& context, const Array& array,
                                     const std::string& name) {
  const bool is_field = array.composite && array.composite->find_field(name);
  // A single record has only its fields, so they may have any names.
  if (!is_field || !array.extents.empty())
    if (std::optional<Value> found = plain_array_attribute(context, array, name)) return found;
  if (array.composite && !array.composite->fields.empty())
    return load_item(context, array, Static{name});
  return std::nullopt;
}

} // namespace

std::optional<Value> find_attribute(const Context& context, const Value& owner,
                                    const std::string& name) {
  if (const auto* array = owner.as<Array>()) return array_attribute(context, *array, name);
  if (const auto* number = owner.as<Scalar>()) return number_attribute(context, *number, name);
  if (const auto* object = owner.as<Object>(); object && object->type->attribute)
    return object->type->attribute(object->parts, name);
  if (const auto* tuple = owner.as<Tuple>(); tuple && tuple->named)
    if (const Field* field = tuple->named->find_field(name))
      return tuple->elements[field - tuple->named->fields.data()];
  if (as_vector(owner) && name == "T") return transposed(context, *as_vector(owner));
  if (const auto* slice = owner.as<Slice>();
      slice && (name == "start" || name == "stop" || name == "step"))
    return slice->bounds[name == "start" ? 0 : name == "stop" ? 1 : 2];
  if (!owner.as_static<DType>() && !owner.as_static<const Composite*>()) return std::nullopt;
  if (name == "itemsize") return context.python_int(context.element_type(owner).bytes());
  return name == "type" ? std::optional(owner) : std::nullopt;
}

Scalar array_length(const Context& context, const Array& array) {
  if (array.extents.empty()) context.fail("a 0-d array has no length", "Use its size, which is 1.");
  return extent_value(context, array.extents[0]);
}

ir::Value* element_count(ir::Builder& b, const Array& array) {
  ir::Value* count = b.int64(1);
  for (ir::Value* extent : array.extents) count = b.mul(count, extent);
  return b.assume(count, 0, max_array_size);
}

} // namespace ws::builtins
