#include "builtins/ranges.h"

#include "ir/term.h"
#include "support/text.h"

namespace ws::builtins {

ir::Value* Range::length(ir::Builder& b) const {
  const ir::Term pace(b, step);
  const ir::Term low = where(pace > 0, pace.with(start), pace.with(stop));
  const ir::Term high = where(pace > 0, pace.with(stop), pace.with(start));
  const ir::Term steps = apply(ir::Opcode::FloorDiv, (high - low - 1).to(DType::UInt64),
                               max(pace, -pace).to(DType::UInt64));
  return b.select((low < high && pace != 0).value(),
                  b.convert(b.min((steps + 1).value(), max_of(DType::Int64)), DType::Int64), 0);
}

Value make_range(const Context& context, const Arguments& arguments) {
  if (arguments.size() > 3)
    context.fail(concat("range takes 1 to 3 arguments, not ", arguments.size()),
                 "Write range(stop), range(start, stop) or range(start, stop, step).");
  if (arguments.size() == 3 && constant_integer(arguments[2]) == 0)
    context.fail("the step of a range cannot be zero", "Use a positive or a negative step.");

  ir::Builder& b = context.b;
  std::vector<ScalarType> types;
  ir::Values bounds;
  if (arguments.size() == 1) bounds.push_back(b.int64(0));
  for (const Value& argument : arguments) {
    const Scalar bound = context.integer(context.as_bound(argument), "an argument of range");
    if (bound.type.dtype == DType::UInt64)
      b.check(b.le(bound.value, max_of(DType::Int64)), FaultKind::RangeBound, {bound.value});
    types.push_back(bound.type);
    bounds.push_back(context.as(bound, DType::Int64));
  }
  bounds.resize(3, b.int64(1));
  b.check(b.ne(bounds[2], 0), FaultKind::ZeroStep);

  const ScalarType element = context.rules.range_element(types);
  ObjectType type{"a range of " + to_string(element)};
  type.range_element = element;
  return Object{std::make_shared<const ObjectType>(std::move(type)), std::move(bounds)};
}

std::optional<Range> as_range(const Value& value) {
  const auto* object = value.as<Object>();
  const std::optional<ScalarType> element = object ? object->type->range_element : std::nullopt;
  if (!element) return std::nullopt;
  return Range{object->parts[0], object->parts[1], object->parts[2], *element};
}

} // namespace ws::builtins
