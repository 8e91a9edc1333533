#include "builtins/array_methods.h"

#include "builtins/arithmetic.h"
#include "builtins/attributes.h"
#include "builtins/comparisons.h"
#include "builtins/subscripts.h"
#include "builtins/views.h"
#include "support/text.h"
#include "types/argument_type.h"

#include <algorithm>

namespace ws::builtins {
namespace {

using Method = std::function<Value(const Context&, const Array&, const Arguments&)>;

void require_contiguous(ir::Builder& b, const Array& array, size_t first_axis) {
  ir::Value* expected = b.int64(array.element().bytes());
  ir::Value* holds = b.boolean(true);
  for (size_t axis = array.extents.size(); axis-- > first_axis;
       expected = b.mul(expected, array.extents[axis]))
    holds = b.bit_and(holds,
                      b.bit_or(b.eq(array.strides[axis], expected), b.le(array.extents[axis], 1)));
  b.check(b.bit_or(holds, b.eq(expected, 0)), FaultKind::Contiguity);
}

Value view(const Context& context, const Array& array, const Arguments& arguments) {
  ir::Builder& b = context.b;
  const ElementType element = context.element_type(arguments[0]);
  Array result = array;
  result.dtype = element.dtype;
  result.composite = element.composite;
  result.is_word_aligned = element.dtype != DType::Complex64;
  if (element.bytes() == array.element().bytes()) return result;
  if (array.extents.empty())
    context.fail("a 0-d array can only be viewed as a type of the same size",
                 "View a slice of length 1 instead.");
  require_contiguous(b, array, array.extents.size() - 1);
  ir::Value* bytes = b.mul(array.extents.back(), array.element().bytes());
  result.strides.back() = b.int64(element.bytes());
  result.extents.back() = b.floor_div(bytes, element.bytes());
  ir::Value* covered = b.mul(result.extents.back(), element.bytes());
  b.check(b.eq(bytes, covered), FaultKind::Length, {bytes, covered});
  return result;
}

Value reshape(const Context& context, const Array& array, const Arguments& arguments) {
  ir::Builder& b = context.b;
  const Arguments shape = arguments.size() == 1 ? elements_of(arguments[0]) : arguments;
  require_contiguous(b, array, 0);
  ir::Value* size = element_count(b, array);
  Array result = array;
  result.extents.clear();
  // In floats, the product cannot wrap round to the right size.
  ir::Term known(b, b.real(DType::Float64, 1));
  for (const Value& extent : shape) {
    const ir::Term given = context.term(context.integer(extent, "an extent"), DType::Int64);
    result.extents.push_back(min(max(given, 0), max_array_size).value());
    if (constant_integer(extent) != -1)
      known = known * known.with(b.convert(result.extents.back(), DType::Float64));
  }
  ir::Value* count = known.to(DType::Int64).value();
  const auto open = std::ranges::find(shape, -1, constant_integer);
  if (open != shape.end() && std::ranges::count(shape, -1, constant_integer) > 1)
    context.fail("only one extent can be -1", "Give the others.");
  if (open != shape.end())
    count = b.mul(count, result.extents[open - shape.begin()] = b.floor_div(size, count));
  b.check(b.eq(size, count), FaultKind::Length, {size, count});
  result.strides = row_major_strides(b, array.element(), result.extents);
  return result;
}

Value ravel(const Context& context, const Array& array, const Arguments& /*arguments*/) {
  return array.extents.size() == 1 ? array : reshape(context, array, {context.python_int(-1)});
}

Value transpose(const Context& /*context*/, const Array& array, const Arguments& /*arguments*/) {
  return transposed(array);
}

Value fill(const Context& context, const Array& array, const Arguments& arguments) {
  store_item(context, array, Tuple{}, context.number(arguments[0], "the value"));
  return None{};
}

/// `total`, combined with each element whose index begins with `index`.
Scalar accumulate(const Context& context, const Array& array, const Tuple& index,
                  const Scalar& total, const Fold& combine) {
  if (index.elements.size() == array.extents.size())
    return context.cast(
        combine(total, context.number(load_item(context, array, index), "an element")), total.type);
  ir::Builder& b = context.b;
  ir::Values state = parts_of(b, total, total.type.dtype);
  state.push_back(b.int64(0));
  const ir::Values results = b.loop(state, [&](ir::Op& loop, const ir::Values& now) {
    b.exit_if(b.le(array.extents[index.elements.size()], now.back()), loop, now);
    Tuple inner = index;
    inner.elements.emplace_back(context.index(b.assume(now.back(), 0, max_array_size)));
    ir::Values next =
        parts_of(b, accumulate(context, array, inner, from_parts(now, total.type), combine),
                 total.type.dtype);
    next.push_back(b.add(now.back(), 1));
    return next;
  });
  return from_parts(results, total.type);
}

Object bound(const Array& array, const std::string& name, std::vector<std::string> parameters,
             const Method& method) {
  ObjectType type{concat("the method ", name, " of ", describe(array),
                         array.writable ? "" : " that is read-only")};
  type.parameters = std::move(parameters);
  type.is_variadic = name == "reshape";
  type.call = [array, method](const Context& context, const ir::Values& parts,
                              const Arguments& arguments) {
    return method(context, array.with_parts(parts), arguments);
  };
  return {std::make_shared<const ObjectType>(std::move(type)), array.parts()};
}

} // namespace

Scalar fold_array(const Context& context, const Array& array, const Scalar& total,
                  const Fold& combine) {
  return accumulate(context, array, {}, total, combine);
}

Scalar extremum_of_array(const Context& context, const Array& array, ir::Opcode opcode,
                         bool propagates_nan) {
  const Tuple origin{Arguments(array.extents.size(), context.python_int(0))};
  const Scalar first = context.scalar(load_item(context, array, origin), "an element");
  return fold_array(context, array, first, [&](const Scalar& x, const Scalar& y) {
    return extremum_of_two(context, opcode, x, y, propagates_nan);
  });
}

Scalar reduce_array(const Context& context, const Array& array, std::string_view name) {
  if (array.composite || is_narrow(array.dtype))
    context.fail(concat(name, " is not defined for ", describe(array)), "Write it as a loop.");
  if (name == "min" || name == "max")
    return extremum_of_array(context, array, name == "min" ? ir::Opcode::Min : ir::Opcode::Max,
                             true);
  // As in NumPy, integers add up in 64 bits; and as in JAX, short floats in 32.
  const bool is_logical = name == "any" || name == "all";
  const DType wide = is_half(array.dtype)       ? DType::Float32
                     : is_inexact(array.dtype)  ? array.dtype
                     : is_unsigned(array.dtype) ? DType::UInt64
                                                : DType::Int64;
  const ScalarType type{is_logical ? DType::Bool : wide};
  const bool multiplies = name == "prod" || name == "all";
  const BinaryOperator op = is_logical
                                ? (multiplies ? BinaryOperator::And : BinaryOperator::Or)
                                : (multiplies ? BinaryOperator::Multiply : BinaryOperator::Add);
  const Scalar total =
      fold_array(context, array, context.cast(context.python_bool(multiplies), type),
                 [&](const Scalar& x, const Scalar& y) {
                   return *binary(context, op, x, context.cast(y, type)).as<Scalar>();
                 });
  return is_half(array.dtype) && !is_logical ? context.cast(total, {array.dtype}) : total;
}

std::optional<Value> array_method(const Array& array, const std::string& name) {
  if (name == "view") return bound(array, name, {"dtype"}, view);
  if (name == "reshape") return bound(array, name, {"shape"}, reshape);
  if (name == "ravel") return bound(array, name, {}, ravel);
  if (name == "transpose") return bound(array, name, {}, transpose);
  if (name == "fill") return bound(array, name, {"value"}, fill);
  constexpr auto reductions =
      std::to_array<std::string_view>({"sum", "prod", "min", "max", "any", "all"});
  if (std::ranges::find(reductions, name) == reductions.end()) return std::nullopt;
  return bound(array, name, {}, [name](const Context& context, const Array& own, const Arguments&) {
    return reduce_array(context, own, name);
  });
}

} // namespace ws::builtins
