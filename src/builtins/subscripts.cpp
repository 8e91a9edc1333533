#include "builtins/subscripts.h"

#include "builtins/broadcast.h"
#include "builtins/elements.h"
#include "builtins/views.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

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
  ir::Value* position = checked_position(context, index, b.int64(length), FaultKind::TupleIndex);
  Scalar chosen = context.cast(context.python_bool(false), type);
  for (int64_t at = 0; at < length; ++at)
    chosen = select_number(b, b.eq(position, at), *tuple.elements[at].as<Scalar>(), chosen, type);
  return chosen;
}

Tuple tuple_slice(const Context& context, const Tuple& tuple, const Slice& slice) {
  for (const Value& bound : slice.bounds)
    if (!bound.as<None>() && !constant_integer(bound))
      context.fail("a slice of a tuple needs constant bounds", "Index its elements one by one.");
  Tuple part;
  for (const int64_t at : positions_in(context, slice, std::ssize(tuple.elements)))
    part.elements.push_back(tuple.elements[at]);
  return part;
}

/// `view[...] = source`, for a number, an array, or a tuple with an element for each row.
void fill(const Context& context, const Array& view, const Value& source) {
  const auto* tuple = source.as<Tuple>();
  const bool is_one_element = view.composite && tuple && !tuple->elements.empty() &&
                              !tuple->elements[0].as<Tuple>() && !view.composite->fields.empty();
  if (!tuple || is_one_element || view.extents.empty())
    return store_broadcast(context, view, {source},
                           [](const Context&, const Arguments& element) { return element[0]; });
  ir::Builder& b = context.b;
  ir::Value* length = b.int64(std::ssize(tuple->elements));
  b.check(b.eq(length, view.extents[0]), FaultKind::Broadcast, {length, view.extents[0]});
  for (size_t at = 0; at < tuple->elements.size(); ++at)
    store_item(context, view, context.python_int(at), tuple->elements[at]);
}

Value tuple_item(const Context& context, const Tuple& tuple, const Value& index) {
  if (const auto* slice = index.as<Slice>()) return tuple_slice(context, tuple, *slice);
  const std::optional<Int128> position = constant_integer(index);
  if (!position) return select_element(context, tuple, index);
  const auto length = std::ssize(tuple.elements);
  if (*position < -length || *position >= length)
    context.fail(
        concat("index ", to_string(*position), " is out of range for a tuple of length ", length),
        "Use an index below the tuple's length.");
  return tuple.elements[static_cast<size_t>(*position < 0 ? *position + length : *position)];
}

} // namespace

ir::Value* wide_index(const Context& context, const Value& index) {
  if (const auto* array = index.as<Array>();
      array && array->extents.empty() && is_integer(array->dtype))
    return wide_index(context, load_element(context, *array, Tuple{}));
  const Scalar& scalar = context.integer(index, "an index");
  return scalar.type.dtype == DType::UInt64 ? scalar.value : context.as(scalar, DType::Int64);
}

ir::Value* checked_position(const Context& context, const Value& index, ir::Value* length,
                            FaultKind fault) {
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
  if (const Field* field = selected_field(context, array, index))
    return load_item(context, field_view(context, array, *field), Tuple{});
  return selects_view(array, index) ? view_of(context, array, index)
                                    : load_element(context, array, index);
}

void store_item(const Context& context, const Value& container, const Value& index,
                const Value& item) {
  const Array& array = context.array(container, "the target of an item assignment");
  require_writable(context, array);
  if (const Field* field = selected_field(context, array, index))
    store_item(context, field_view(context, array, *field), Tuple{}, item);
  else if (selects_view(array, index)) fill(context, view_of(context, array, index), item);
  else store_element(context, array, index, item);
}

} // namespace ws::builtins
