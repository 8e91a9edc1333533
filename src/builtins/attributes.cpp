#include "builtins/attributes.h"

#include "builtins/views.h"
#include "types/argument_type.h"
#include "types/text.h"

namespace ws::builtins {
namespace {

Scalar extent_value(const Context& context, ir::Value* extent) {
  return context.index(extent, extent->is_constant());
}

Object conjugate_method(const Context& context, const Scalar& number) {
  ObjectType method{concat(describe(number), ".conjugate")};
  method.call = [type = number.type](const Context& inner, const ir::Values& parts,
                                     const Arguments&) {
    Scalar result = from_parts(parts, type);
    if (result.imag) result.imag = inner.b.negate(result.imag);
    return result;
  };
  return {std::make_shared<const ObjectType>(std::move(method)),
          parts_of(context.b, number, number.type.dtype)};
}

} // namespace

Value array_attribute(const Context& context, const Array& array, const std::string& name) {
  if (name == "ndim") return context.python_int(std::ssize(array.extents));
  if (name == "dtype") return Static{array.dtype};
  if (name == "real" || (name == "imag" && is_complex(array.dtype)))
    return complex_part(context.b, array, name == "imag");
  if (name == "shape") {
    Tuple shape;
    for (ir::Value* extent : array.extents)
      shape.elements.emplace_back(extent_value(context, extent));
    return shape;
  }
  if (name == "size") {
    ir::Value* size = context.b.int64(1);
    for (ir::Value* extent : array.extents) size = context.b.mul(size, extent);
    return extent_value(context, context.b.assume(size, 0, max_array_size));
  }
  context.fail(concat("arrays in kernels have no attribute '", name, "'"),
               "They have shape, size, ndim, dtype, real and, if complex, imag.");
}

std::optional<Value> number_attribute(const Context& context, const Scalar& number,
                                      const std::string& name) {
  const ScalarType part = component_of(number.type);
  if (name == "real") return Scalar{number.value, part, number.is_constant};
  if (name == "imag")
    return number.imag ? Scalar{number.imag, part, number.is_constant}
                       : context.cast(context.python_int(0), part);
  if (name == "conjugate") return conjugate_method(context, number);
  return std::nullopt;
}

} // namespace ws::builtins
