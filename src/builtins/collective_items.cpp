#include "builtins/collective_items.h"

#include "builtins/comparisons.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

Value take_item(const Value& like, std::span<ir::Value* const>& parts) {
  if (const auto* tuple = like.as<Tuple>()) {
    Tuple item{{}, tuple->named};
    for (const Value& element : tuple->elements) item.elements.push_back(take_item(element, parts));
    return item;
  }
  const Scalar number = from_parts(parts, like.as<Scalar>()->type);
  parts = parts.subspan(number.imag ? 2 : 1);
  return number;
}

ScalarType operand_type(const Context& context, const Arguments& operands) {
  const ScalarType left = context.number(operands[0], "an operand").type;
  const ScalarType type = context.rules.unify(left, context.number(operands[1], "an operand").type);
  if (type.dtype == DType::Bool)
    context.fail("the operators of cub are not defined for bool", "Use an integer type.");
  return type;
}

/// The type in which two operands are combined.
Value common_item(const Context& context, const Arguments& operands) {
  return operands[0].as<Tuple>() ? operands[0] : Scalar{nullptr, operand_type(context, operands)};
}

} // namespace

ir::Values item_parts(const Context& context, const Value& like, const Value& value,
                      std::string_view role) {
  const auto* wanted = like.as<Tuple>();
  if (!wanted) {
    const ScalarType type = context.number(like, role).type;
    return parts_of(context.b, context.cast(context.number(value, role), type), type.dtype);
  }
  const auto* tuple = value.as<Tuple>();
  if (!tuple || tuple->elements.size() != wanted->elements.size() || tuple->elements.empty())
    context.fail(concat(role, " must be ", describe(like), ", not ", describe(value)),
                 "Give a tuple of as many numbers, and at least one.");
  ir::Values all;
  for (size_t at = 0; at < tuple->elements.size(); ++at)
    for (ir::Value* part : item_parts(context, wanted->elements[at], tuple->elements[at], role))
      all.push_back(part);
  return all;
}

Value item_from_parts(const Value& like, const ir::Values& parts) {
  std::span<ir::Value* const> rest(parts);
  return take_item(like, rest);
}

Value zero_item(const Context& context, ElementType type) {
  if (!type.composite) return context.cast(context.python_int(0), {type.dtype});
  Tuple item{{}, type.composite};
  for (const Field& field : type.composite->fields)
    item.elements.push_back(zero_item(context, field.type));
  return item;
}

Value add_items(const Context& context, const Arguments& operands) {
  if (const std::optional<Value> own = context.call_method("__add__", operands)) return *own;
  const Value like = common_item(context, operands);
  ir::Values total = item_parts(context, like, operands[0], "an operand");
  const ir::Values addend = item_parts(context, like, operands[1], "an operand");
  for (size_t at = 0; at < total.size(); ++at)
    total[at] = context.b.binary(total[at]->type.is_bool() ? ir::Opcode::Or : ir::Opcode::Add,
                                 total[at], addend[at]);
  return item_from_parts(like, total);
}

Value second_item_if(const Context& context, Comparison op, const Arguments& operands) {
  const Value like = common_item(context, operands);
  const Scalar holds = like.as<Tuple>() ? compare(context, op, operands[0], operands[1])
                                        : compare_as_numpy(context, op, *operands[0].as<Scalar>(),
                                                           *operands[1].as<Scalar>());
  ir::Values chosen = item_parts(context, like, operands[0], "an operand");
  const ir::Values second = item_parts(context, like, operands[1], "an operand");
  for (size_t at = 0; at < chosen.size(); ++at)
    chosen[at] = context.b.select(holds.value, second[at], chosen[at]);
  return item_from_parts(like, chosen);
}

} // namespace ws::builtins
