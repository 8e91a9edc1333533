#include "builtins/subscripts.h"

#include "builtins/broadcast.h"
#include "builtins/elements.h"
#include "builtins/vectors.h"
#include "builtins/views.h"
#include "support/text.h"

#include <algorithm>

namespace ws::builtins {
namespace {

/// A function that calls the one of these at the position.
Object choice_of_functions(const Arguments& functions, ir::Value* position) {
  // Objects are told apart by their descriptions, and functions may share a name.
  size_t identity = 0;
  for (const Value& function : functions) {
    const auto* host = function.as_static<Host>();
    identity = identity * 31 +
               (host ? std::hash<Host>{}(*host) : std::hash<std::string>{}(describe(function)));
  }
  ObjectType type{concat("one of ", functions.size(), " functions (#", identity, ")")};
  type.is_variadic = true;
  type.call = [functions](const Context& context, const ir::Values& parts, const Arguments& given) {
    return context.choose(parts[0], std::ssize(functions),
                          [&](int64_t at) { return context.call(functions[at], given); });
  };
  return {std::make_shared<const ObjectType>(std::move(type)), {position}};
}

/// Numbers need no branch, however deep they lie in tuples.
Value select_element(const Context& context, const Arguments& all, ir::Value* position) {
  ir::Builder& b = context.b;
  if (std::ranges::all_of(all, &Value::as<Scalar>)) {
    ScalarType type;
    for (const Value& element : all) type = context.rules.unify(type, element.as<Scalar>()->type);
    Scalar chosen = context.cast(context.python_bool(false), type);
    for (int64_t at = 0; at < std::ssize(all); ++at)
      chosen = select_number(b, b.eq(position, at), *all[at].as<Scalar>(), chosen, type);
    return chosen;
  }
  const auto is_function = [](const Value& x) {
    return x.as_static<Host>() || x.as_static<const Builtin*>();
  };
  if (std::ranges::all_of(all, is_function)) return choice_of_functions(all, position);
  const auto* first = all[0].as<Tuple>();
  const auto is_like_first = [&](const Value& x) {
    const auto* tuple = x.as<Tuple>();
    return tuple && tuple->named == first->named &&
           tuple->elements.size() == first->elements.size();
  };
  if (!first || !std::ranges::all_of(all, is_like_first))
    return context.choose(position, std::ssize(all), [&](int64_t at) { return all[at]; });
  Tuple chosen{{}, first->named};
  for (size_t at = 0; at < first->elements.size(); ++at) {
    Arguments column;
    for (const Value& row : all) column.push_back(row.as<Tuple>()->elements[at]);
    chosen.elements.push_back(select_element(context, column, position));
  }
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
  const auto length = std::ssize(tuple.elements);
  if (!position)
    return select_element(
        context, tuple.elements,
        checked_position(context, index, context.b.int64(length), FaultKind::TupleIndex));
  if (*position < -length || *position >= length)
    context.fail(
        concat("index ", to_string(*position), " is out of range for a tuple of length ", length),
        "Use an index below the tuple's length.");
  return tuple.elements[static_cast<size_t>(*position < 0 ? *position + length : *position)];
}

} // namespace

ir::Value* wide_index(const Context& context, const Value& index) {
  if (index.as<MaybeNone>()) return wide_index(context, context.present(index));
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
  if (container.as_static<Bytes>())
    return load_item(context, bytes_as_array(context.b, container), index);
  if (const auto* pair = index.as<Tuple>();
      pair && pair->elements.size() == 2 && is_matrix(container) && !pair->elements[0].as<Slice>())
    return load_item(context, load_item(context, container, pair->elements[0]), pair->elements[1]);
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
  if (item.as<MaybeNone>()) return store_item(context, container, index, context.present(item));
  if (const auto* object = container.as<Object>(); object && object->type->store)
    return object->type->store(context, object->parts, index, item);
  const Array& array = context.array(container, "the target of an item assignment");
  require_writable(context, array);
  if (const Field* field = selected_field(context, array, index))
    store_item(context, field_view(context, array, *field), Tuple{}, item);
  else if (selects_view(array, index)) fill(context, view_of(context, array, index), item);
  else store_element(context, array, index, item);
}

} // namespace ws::builtins
