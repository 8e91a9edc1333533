#include "builtins/subscripts.h"

#include "types/argument_type.h"
#include "types/text.h"

namespace ws::builtins {
namespace {

/// A uint64 stays unsigned, so that a huge one is out of bounds instead of counting from the end.
ir::Value* wide_index(const Context& context, const Value& index) {
  const Scalar& scalar = context.integer(index, "an index");
  return scalar.type.dtype == DType::UInt64 ? scalar.value : context.as(scalar, DType::Int64);
}

ir::Access read_access(const Context& context, const Array& array, const Value& index) {
  const std::vector<Value> indices = elements_of(index);
  if (indices.size() != array.extents.size())
    context.fail(concat(describe(array), " needs ",
                        counted(array.extents.size(), "index", "indices"), ", not ",
                        indices.size()),
                 "Give one integer for each axis, as in a[i, j].");
  std::vector<ir::Axis> axes;
  axes.reserve(indices.size());
  for (size_t axis = 0; axis < indices.size(); ++axis)
    axes.push_back({wide_index(context, indices[axis]), array.extents[axis], array.strides[axis]});
  return context.b.access(array.data, std::move(axes));
}

Scalar select_element(const Context& context, const Tuple& tuple, const Value& index) {
  ScalarType type;
  for (const Value& element : tuple.elements) {
    if (!element.as<Scalar>())
      context.fail(concat("a tuple that holds ", describe(element), " needs a constant index"),
                   "Use a constant, or choose between the elements with `if`.");
    type = context.rules.unify(type, element.as<Scalar>()->type);
  }
  ir::Builder& b = context.b;
  const auto length = std::ssize(tuple.elements);
  ir::Value* position =
      checked_position(context, index, b.int64(length), ir::FaultKind::TupleIndex);
  ir::Value* chosen = b.constant(type.dtype, 0);
  for (int64_t at = 0; at < length; ++at) {
    ir::Value* element = context.as(*tuple.elements[at].as<Scalar>(), type.dtype);
    chosen = b.select(b.eq(position, at), element, chosen);
  }
  return {chosen, type};
}

Value tuple_item(const Context& context, const Tuple& tuple, const Value& index) {
  const std::optional<Int128> position = constant_integer(index);
  if (!position) return select_element(context, tuple, index);
  const auto length = std::ssize(tuple.elements);
  if (*position < -length || *position >= length)
    context.fail(
        concat("index ", to_string(*position), " is out of range for a tuple of length ", length),
        "Use an index below the tuple's length.");
  return tuple.elements[static_cast<size_t>(*position < 0 ? *position + length : *position)];
}

Scalar extent_value(const Context& context, ir::Value* extent) {
  return context.index(extent, extent->is_constant());
}

} // namespace

ir::Value* checked_position(const Context& context, const Value& index, ir::Value* length,
                            ir::FaultKind fault) {
  ir::Builder& b = context.b;
  ir::Value* given = wide_index(context, index);
  ir::Value* position = b.convert(given, DType::Int64);
  position = b.select(b.lt(given, 0), b.add(position, length), position);
  b.check(b.is_index_below(position, length), fault, {given, length});
  return position;
}

Value load_item(const Context& context, const Value& container, const Value& index) {
  if (const auto* tuple = container.as<Tuple>()) return tuple_item(context, *tuple, index);
  if (const auto* object = container.as<Object>(); object && object->type->item)
    return object->type->item(context, object->parts, index);
  const Array& array = context.array(container, "what is indexed");
  return Scalar{context.b.load(array.dtype, read_access(context, array, index)), {array.dtype}};
}

void store_item(const Context& context, const Value& container, const Value& index,
                const Value& item) {
  const Array& array = context.array(container, "the target of an item assignment");
  context.b.store(write_access(context, array, index, item));
}

ir::Access write_access(const Context& context, const Array& array, const Value& index,
                        const Value& item) {
  if (!array.writable)
    context.fail(concat("cannot write to ", describe(array), " that is read-only"),
                 "Pass a writable array, for example a copy.");
  ir::Access access = read_access(context, array, index);
  access.value = context.as(context.scalar(item, "an array element"), array.dtype);
  return access;
}

Value array_attribute(const Context& context, const Array& array, const std::string& name) {
  if (name == "ndim") return context.python_int(std::ssize(array.extents));
  if (name == "dtype") return Static{array.dtype};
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
               "They have shape, size, ndim and dtype; do anything else in a loop over elements.");
}

} // namespace ws::builtins
