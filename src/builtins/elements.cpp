#include "builtins/elements.h"

#include "builtins/composites.h"
#include "builtins/narrow_types.h"
#include "builtins/subscripts.h"
#include "builtins/times.h"
#include "builtins/views.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using Kind = Composite::Kind;

constexpr int64_t max_pieces_at_once = 16;

void require_all_indices(const Context& context, const Array& array, const Value& index) {
  if (const size_t count = elements_of(index).size(); count != array.extents.size())
    context.fail(concat(describe(array), " needs ",
                        counted(array.extents.size(), "index", "indices"), ", not ", count),
                 "Give one integer for each axis, as in a[i, j].");
}

/// So that neighbouring threads' accesses are contiguous.
bool moves_as_one_word(const ir::Builder& b, const Array& array) {
  return array.dtype == DType::Complex64 && array.is_word_aligned &&
         !b.function().is_for_derivative;
}

Scalar load_number(ir::Builder& b, const Array& array, ir::Access access) {
  const DType dtype = array.dtype;
  if (is_narrow(dtype)) return decode_narrow(b, b.load(DType::UInt8, access), dtype);
  if (!is_complex(dtype)) return {b.load(dtype, access), {dtype}};
  const DType component = component_of(dtype);
  if (moves_as_one_word(b, array)) {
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

void store_complex(ir::Builder& b, const Array& array, ir::Access access, Complex z) {
  if (moves_as_one_word(b, array)) {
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

/// Copies the bytes of one element, in the widest pieces that its alignment allows.
void copy_element(ir::Builder& b, const Array& to, const Array& from) {
  const int64_t width = to.element().alignment();
  const DType piece =
      find_dtype(DTypeKind::Unsigned, 8 * static_cast<int>(width)).value_or(DType::UInt8);
  const auto piece_of = [&](const Array& array, ir::Value* at, ir::Value* value) {
    return ir::Access{.pointer = b.offset(array.data, b.mul(at, width)),
                      .lane = b.uint32(0),
                      .value = value,
                      .name = array.name};
  };
  const auto load = [&](ir::Value* at) {
    return b.load(piece, piece_of(from, at, nullptr), ir::LoadKind::Bytes);
  };
  const int64_t count = to.element().bytes() / width;
  if (count > max_pieces_at_once)
    return b.count(b.int64(0), count, [&](ir::Value* at) { b.store(piece_of(to, at, load(at))); });
  // With no store between them, a GPU can merge the loads.
  ir::Values pieces;
  for (int64_t at = 0; at < count; ++at) pieces.push_back(load(b.int64(at)));
  for (int64_t at = 0; at < count; ++at) b.store(piece_of(to, b.int64(at), pieces[at]));
}

std::string utf32(std::string_view utf8) {
  std::u32string points;
  for (const unsigned char byte : utf8) {
    const int marks = std::countl_one(byte);
    if (marks != 1) points.push_back(0);
    points.back() = points.back() << 6 | (byte & (0x7fU >> marks));
  }
  return {reinterpret_cast<const char*>(points.data()), sizeof(char32_t) * points.size()};
}

/// As in NumPy, what does not fit is cut off.
void store_text(ir::Builder& b, const Array& place, const std::string& text) {
  std::string bytes = place.composite->kind == Kind::Text ? utf32(text) : text;
  bytes.resize(place.composite->bytes);
  Array constant = place;
  constant.data = b.address(std::make_shared<const ir::Allocation>(
      ir::Allocation{ir::Allocation::Space::Constant, 1, std::ssize(bytes), false, bytes}));
  copy_element(b, place, constant);
}

void store_composite(const Context& context, const Array& array, const Value& index,
                     const Value& item) {
  const Composite& type = *array.composite;
  const auto* source = item.as<Array>();
  const auto* tuple = item.as<Tuple>();
  const auto* text = item.as_static<std::string>();
  if (source && source->composite == &type && source->extents.empty()) {
    const Array target = view_of(context, array, index);
    if (!context.b.function().is_for_derivative || type.fields.empty())
      return copy_element(context.b, target, *source);
    for (const Field& field : type.fields)
      store_item(context, field_view(context, target, field), Tuple{},
                 load_item(context, field_view(context, *source, field), Tuple{}));
  } else if (text && (type.kind == Kind::Text || type.kind == Kind::Bytes)) {
    store_text(context.b, view_of(context, array, index), *text);
  } else if (tuple && !type.fields.empty() && tuple->elements.size() == type.fields.size()) {
    for (size_t at = 0; at < type.fields.size(); ++at)
      store_item(context, field_view(context, array, type.fields[at]), index, tuple->elements[at]);
  } else {
    context.fail(concat("cannot store ", describe(item), " in an element of type ", type.name),
                 "Store a value of that type, or a tuple with an element for each of its fields.");
  }
}

} // namespace

ir::Access read_access(const Context& context, const Array& array, const Value& index) {
  require_all_indices(context, array, index);
  std::vector<ir::Axis> axes;
  axes.reserve(array.extents.size());
  for (const Value& entry : elements_of(index))
    axes.push_back(
        {wide_index(context, entry), array.extents[axes.size()], array.strides[axes.size()]});
  ir::Access access = context.b.access(array.data, std::move(axes));
  access.name = array.name;
  return access;
}

Value load_element(const Context& context, const Array& array, const Value& index) {
  ir::Builder& b = context.b;
  if (!array.composite) return load_number(b, array, read_access(context, array, index));
  const Composite& type = *array.composite;
  if (type.is_time())
    return wrap_number(type,
                       {b.load(DType::Int64, read_access(context, array, index)), {DType::Int64}});
  require_all_indices(context, array, index);
  if (!type.is_tuple()) return view_of(context, array, index);
  Tuple tuple{{}, &type};
  for (const Field& field : type.fields)
    tuple.elements.push_back(load_item(context, field_view(context, array, field), index));
  return tuple;
}

void store_element(const Context& context, const Array& array, const Value& index,
                   const Value& item) {
  require_writable(context, array);
  if (!array.composite && !is_complex(array.dtype))
    return context.b.store(write_access(context, array, index, item));
  ir::Access access = read_access(context, array, index);
  if (!array.composite)
    return store_complex(context.b, array, access,
                         context.as_complex(context.number(item, "an array element"), array.dtype));
  if (!array.composite->is_time()) return store_composite(context, array, index, item);
  access.value = ticks_as(context, item, *array.composite);
  context.b.store(access);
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

void require_writable(const Context& context, const Array& array) {
  if (!array.writable)
    context.fail(concat("cannot write to ", describe(array), " that is read-only"),
                 "Pass a writable array, for example a copy.");
}

const Field* selected_field(const Context& context, const Array& array, const Value& key) {
  if (!array.composite || array.composite->fields.empty()) return nullptr;
  const std::vector<Field>& fields = array.composite->fields;
  const auto* name = key.as_static<std::string>();
  if (!name && !(array.extents.empty() && constant_integer(key))) return nullptr;
  if (const Field* field = name ? array.composite->find_field(*name) : nullptr) return field;
  const Int128 position = constant_integer(key).value_or(0);
  if (!name && position >= -std::ssize(fields) && position < std::ssize(fields))
    return &fields[static_cast<size_t>(position < 0 ? position + std::ssize(fields) : position)];
  context.fail(concat("the record has no field ", name ? "'" + *name + "'" : to_string(position)),
               concat("It has ", comma_separated(fields, std::mem_fn(&Field::name)), "."));
}

Array field_view(const Context& context, const Array& array, const Field& field) {
  if ((field.offset | array.composite->bytes) % field.type.alignment() != 0)
    context.fail(
        concat("the field '", field.name, "' of type ", field.type.name(), " is not aligned"),
        "Make the record's dtype with align=True.");
  Array view = row_major_array(context.b, field.type, context.b.offset(array.data, field.offset),
                               field.shape);
  view.writable = array.writable;
  view.name = concat(array.name, ".", field.name);
  view.is_word_aligned = field.type.dtype != DType::Complex64;
  view.extents.insert(view.extents.begin(), array.extents.begin(), array.extents.end());
  view.strides.insert(view.strides.begin(), array.strides.begin(), array.strides.end());
  return view;
}

} // namespace ws::builtins
