#include "builtins/arithmetic.h"
#include "builtins/attributes.h"
#include "builtins/broadcast.h"
#include "builtins/subscripts.h"
#include "frontend/function_lowering.h"
#include "support/text.h"

#include <algorithm>

namespace ws::frontend {

using builtins::Array;
using builtins::Tuple;

FunctionLowering::Place FunctionLowering::place_of(const Expression& target) {
  std::vector<Value> operands = evaluate_operands(target);
  for (Value& operand : operands) operand = context_.present(operand);
  if (target.kind == Expression::Kind::Subscript)
    return {std::move(operands[0]), std::move(operands[1])};
  const auto* array =
      target.kind == Expression::Kind::Attribute ? operands[0].as<Array>() : nullptr;
  if (!array || !array->composite)
    context_.fail("a kernel cannot assign to this",
                  "Assign to a name, an array element, a field of a record, or a tuple of them.");
  return {std::move(operands[0]), builtins::Static{target.name}};
}

void FunctionLowering::write_item(const Place& place, const Value& value) {
  if (!call_method("__setitem__", {place.container, place.key, value}))
    store_item(context_, place.container, place.key, value);
}

void FunctionLowering::assign(const Expression& target, const Value& value) {
  b_.location = target.location;
  if (target.kind == Expression::Kind::Name) {
    variables_[slots_.at(target.name)] = std::make_shared<const Value>(value);
  } else if (target.kind == Expression::Kind::Tuple) {
    unpack(target.operands, as_iterable(value));
  } else {
    const Place place = place_of(target);
    write_item(place, value);
  }
}

void FunctionLowering::unpack(const std::vector<Expression>& targets, const Value& value) {
  const auto starred = std::ranges::find(targets, Expression::Kind::Starred, &Expression::kind);
  std::vector<Value> elements;
  const auto* tuple = value.as<Tuple>();
  if (const auto* array = value.as<Array>(); array && starred == targets.end()) {
    ir::Value* length = array_length(context_, *array).value;
    ir::Value* wanted = b_.int64(std::ssize(targets));
    b_.check(b_.eq(length, wanted), FaultKind::Length, {length, wanted});
    while (elements.size() < targets.size())
      elements.push_back(load_item(context_, value, context_.python_int(std::ssize(elements))));
  } else if (tuple) {
    elements = tuple->elements;
  }
  if (tuple && starred != targets.end() && elements.size() + 1 >= targets.size()) {
    const auto first = elements.begin() + (starred - targets.begin());
    const auto end = elements.end() - (targets.end() - starred - 1);
    const Tuple rest{{first, end}};
    elements.insert(elements.erase(first, end), rest);
  }
  if (elements.size() != targets.size())
    context_.fail(concat("cannot unpack ", describe(value), " into ",
                         counted(targets.size(), "target", "targets")),
                  "Give one target for each element of a tuple.");
  for (size_t at = 0; at < targets.size(); ++at)
    assign(targets[at].kind == Expression::Kind::Starred ? targets[at].operands[0] : targets[at],
           elements[at]);
}

void FunctionLowering::update(const Statement& statement) {
  const Expression& target = statement.targets[0];
  const bool is_name = target.kind == Expression::Kind::Name;
  const Place place = is_name ? Place{} : place_of(target);
  const Value old =
      is_name ? context_.present(evaluate(target)) : read_item(place.container, place.key);
  const Value operand = context_.present(evaluate(statement.value));
  b_.location = statement.location;
  const auto updated = [&](const Context& context, const builtins::Arguments& pair) {
    return binary(context, statement.binary, pair[0], pair[1]);
  };
  if (const auto* array = old.as<Array>())
    return store_broadcast(context_, *array, {old, operand}, updated);
  const std::optional<Value> own =
      call_method(concat("__i", builtins::method_name_of(statement.binary), "__"), {old, operand});
  const Value result = own ? *own : updated(context_, {old, operand});
  b_.location = target.location;
  if (is_name) assign(target, result);
  else write_item(place, result);
}

} // namespace ws::frontend
