#include "builtins/subscripts.h"

#include "builtins/broadcast.h"
#include "builtins/narrow_types.h"
#include "builtins/views.h"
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

/// A complex64 moves as one word, so that neighbouring threads' accesses are contiguous.
Scalar load_element(ir::Builder& b, DType dtype, ir::Access access) {
  if (is_narrow(dtype)) return decode_narrow(b, b.load(DType::UInt8, access), dtype);
  if (!is_complex(dtype)) return {b.load(dtype, access), {dtype}};
  const DType component = component_of(dtype);
  if (dtype == DType::Complex64) {
    const ir::Term word(b, b.load(DType::UInt64, access));
    const auto part = [&](int shift) {
      return (word >> shift).to(DType::UInt32).bitcast(component).value();
    };
    return from_parts(std::array{part(0), part(32)}, {dtype});
  }
  ir::Value* real = b.load(component, access);
  access.pointer = b.offset(access.pointer, size_of(component));
  return from_parts(std::array{real, b.load(component, access)}, {dtype});
}

void store_complex(ir::Builder& b, ir::Access access, Complex z) {
  if (z.real.dtype() == DType::Float32) {
    const ir::Term low = z.real.bits().to(DType::UInt64);
    access.value = (low | (z.imag.bits().to(DType::UInt64) << 32)).value();
    return b.store(access);
  }
  access.value = z.real.value();
  b.store(access);
  access.pointer = b.offset(access.pointer, size_of(z.real.dtype()));
  access.value = z.imag.value();
  b.store(access);
}

void require_writable(const Context& context, const Array& array) {
  if (!array.writable)
    context.fail(concat("cannot write to ", describe(array), " that is read-only"),
                 "Pass a writable array, for example a copy.");
}

/// `view[...] = source`, for a number, an array, or a tuple with an element for each row.
void fill(const Context& context, const Array& view, const Value& source) {
  const auto* tuple = source.as<Tuple>();
  if (!tuple)
    return store_broadcast(context, view, {source},
                           [](const Context&, const Arguments& element) { return element[0]; });
  ir::Builder& b = context.b;
  ir::Value* length = b.int64(std::ssize(tuple->elements));
  b.check(b.eq(length, view.extents[0]), ir::FaultKind::Broadcast, {length, view.extents[0]});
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
  if (selects_view(array, index)) return view_of(context, array, index);
  return load_element(context.b, array.dtype, read_access(context, array, index));
}

void store_item(const Context& context, const Value& container, const Value& index,
                const Value& item) {
  const Array& array = context.array(container, "the target of an item assignment");
  require_writable(context, array);
  if (selects_view(array, index)) return fill(context, view_of(context, array, index), item);
  if (!is_complex(array.dtype)) return context.b.store(write_access(context, array, index, item));
  const ir::Access access = read_access(context, array, index);
  store_complex(context.b, access,
                context.as_complex(context.number(item, "an array element"), array.dtype));
}

ir::Access write_access(const Context& context, const Array& array, const Value& index,
                        const Value& item) {
  require_writable(context, array);
  ir::Access access = read_access(context, array, index);
  const Scalar& number = context.number(item, "an array element");
  access.value = is_narrow(array.dtype) ? encode_narrow(context, number, array.dtype)
                                        : context.as(number, array.dtype);
  return access;
}

} // namespace ws::builtins
