#include "builtins/flat_loops.h"

#include "builtins/attributes.h"
#include "builtins/builtin.h"
#include "builtins/subscripts.h"
#include "support/text.h"
#include "types/argument_type.h"

namespace ws::builtins {
namespace {

ir::Value* product_of(ir::Builder& b, const ir::Values& extents) {
  return element_count(b, {.extents = extents, .strides = {}});
}

/// The index that is this far along in row-major order.
Tuple unravelled(const Context& context, const ir::Values& extents, const Value& position) {
  ir::Builder& b = context.b;
  ir::Value* rest =
      checked_position(context, position, product_of(b, extents), FaultKind::ArrayIndex);
  Tuple index{Arguments(extents.size())};
  for (size_t axis = extents.size(); axis-- > 0; rest = b.floor_div(rest, extents[axis]))
    index.elements[axis] = context.index(axis == 0 ? rest : b.floor_mod(rest, extents[axis]));
  return index;
}

/// A sequence with an item for each element of the array.
ObjectType
over_elements(const Array& like, const std::string& name,
              const std::function<Value(const Tuple& index, const Value& element)>& item) {
  ObjectType type{concat(name, " of ", describe(like), like.writable ? "" : " that is read-only")};
  type.length = [like](ir::Builder& b, const ir::Values& parts) {
    return element_count(b, like.with_parts(parts));
  };
  type.item = [like, item](const Context& context, const ir::Values& parts, const Value& position) {
    const Array array = like.with_parts(parts);
    const Tuple index = unravelled(context, array.extents, position);
    return item(index, load_item(context, array, index));
  };
  return type;
}

Value enumerate_elements(const Context& context, const Arguments& arguments) {
  const Array& array = context.array(arguments[0], "the argument of np.ndenumerate");
  const auto pair = [](const Tuple& index, const Value& element) {
    return Tuple{{index, element}};
  };
  return Object{std::make_shared<const ObjectType>(over_elements(array, "np.ndenumerate", pair)),
                array.parts()};
}

Value all_indices(const Context& context, const Arguments& arguments) {
  ir::Builder& b = context.b;
  ir::Values extents;
  for (const Value& extent : arguments.size() == 1 ? elements_of(arguments[0]) : arguments)
    extents.push_back(b.min(
        b.max(context.as(context.integer(extent, "an extent"), DType::Int64), 0), max_array_size));
  ObjectType type{concat("np.ndindex of ", counted(extents.size(), "axis", "axes"))};
  type.length = product_of;
  type.item = unravelled;
  return Object{std::make_shared<const ObjectType>(std::move(type)), std::move(extents)};
}

} // namespace

Object flat_view(const Array& array) {
  ObjectType type = over_elements(array, "the attribute flat",
                                  [](const Tuple&, const Value& element) { return element; });
  type.store = [array](const Context& context, const ir::Values& parts, const Value& position,
                       const Value& item) {
    const Array own = array.with_parts(parts);
    store_item(context, own, unravelled(context, own.extents, position), item);
  };
  return {std::make_shared<const ObjectType>(std::move(type)), array.parts()};
}

void add_flat_loops(BuiltinTable& table) {
  table.push_back({"numpy",
                   "copyto",
                   {"dst", "src"},
                   "`dst[...] = src`.",
                   [](const Context& context, const Arguments& given) {
                     return store_item(context, given[0], Static{Ellipsis{}}, given[1]), None{};
                   }});
  table.push_back({"numpy",
                   "ndindex",
                   {"shape"},
                   "In a `for` statement: every index of a shape, as a tuple.",
                   all_indices,
                   Builtin::Form::Variadic});
  table.push_back({"numpy",
                   "ndenumerate",
                   {"a"},
                   "In a `for` statement: every index of an array, with its element.",
                   enumerate_elements});
}

} // namespace ws::builtins
