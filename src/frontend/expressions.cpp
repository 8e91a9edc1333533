#include "builtins/arithmetic.h"
#include "builtins/comparisons.h"
#include "builtins/composites.h"
#include "builtins/subscripts.h"
#include "builtins/views.h"
#include "frontend/function_lowering.h"
#include "frontend/nearest_name.h"
#include "support/text.h"

namespace ws::frontend {

Value FunctionLowering::evaluate(const Expression& expression) {
  using Kind = Expression::Kind;
  const std::vector<Expression>& operands = expression.operands;
  b_.location = expression.location;
  const Program::Nesting nesting(program_, context_);
  switch (expression.kind) {
  case Kind::Call: return call(expression);
  case Kind::Lambda: return define_closure(expression);
  case Kind::Starred:
    context_.fail("`*` can only unpack into a call or a tuple", "Name each element.");
  case Kind::Not: return logical_not(context_, evaluate_condition(operands[0]));
  case Kind::And:
  case Kind::Or: return short_circuit(expression, 0, false);
  case Kind::Compare: return compare_chain(expression, 0, evaluate(operands[0]));
  case Kind::Conditional: {
    const Scalar condition = evaluate_condition(operands[0]);
    b_.location = expression.location;
    return branch(
        condition, [&] { return evaluate(operands[1]); }, [&] { return evaluate(operands[2]); });
  }
  case Kind::Walrus: {
    Value value = evaluate(operands[1]);
    assign(operands[0], value);
    return value;
  }
  default: return evaluate_strict(expression);
  }
}

std::vector<Value> FunctionLowering::evaluate_operands(const Expression& expression, size_t first) {
  std::vector<Value> values;
  for (const Expression& operand : std::span(expression.operands).subspan(first)) {
    if (operand.kind != Expression::Kind::Starred) {
      values.push_back(evaluate(operand));
      continue;
    }
    const Value unpacked = as_iterable(evaluate(operand.operands[0]));
    if (!unpacked.as<builtins::Tuple>())
      context_.fail(concat("`*` needs a tuple, not ", describe(unpacked)), "Name each element.");
    for (Value& element : elements_of(unpacked)) values.push_back(std::move(element));
  }
  b_.location = expression.location;
  return values;
}

/// The expressions that evaluate all their operands first, from left to right.
Value FunctionLowering::evaluate_strict(const Expression& expression) {
  using Kind = Expression::Kind;
  std::vector<Value> operands = evaluate_operands(expression);
  if (expression.kind != Kind::Tuple && expression.kind != Kind::Slice)
    for (Value& operand : operands) operand = context_.present(operand);
  switch (expression.kind) {
  case Kind::Name: {
    Value value = read_name(expression.name);
    if (auto* array = std::get_if<builtins::Array>(&value)) array->name = expression.name;
    return value;
  }
  case Kind::Attribute: return read_attribute(operands[0], expression.name);
  case Kind::Subscript: return read_item(operands[0], operands[1]);
  case Kind::Tuple: return context_.within_limits(builtins::Tuple{std::move(operands)});
  case Kind::Slice: return builtins::Slice{std::move(operands)};
  case Kind::MatrixProduct: return multiply_matrices(operands);
  case Kind::Unary: return unary(context_, expression.unary, operands[0]);
  case Kind::Binary: return binary(context_, expression.binary, operands[0], operands[1]);
  default: return materialize(context_, expression.constant);
  }
}

FunctionLowering::Scalar FunctionLowering::evaluate_condition(const Expression& expression) {
  // Here only the truth of `a and b` matters, so a and b need no common type.
  const bool is_logical =
      expression.kind == Expression::Kind::And || expression.kind == Expression::Kind::Or;
  const Value value = is_logical ? short_circuit(expression, 0, true) : evaluate(expression);
  b_.location = expression.location;
  return truth(context_, value);
}

Value FunctionLowering::short_circuit(const Expression& expression, size_t at, bool as_condition) {
  const Program::Nesting nesting(program_, context_);
  const Expression& operand = expression.operands[at];
  Value value = as_condition ? Value{evaluate_condition(operand)} : evaluate(operand);
  if (at + 1 == expression.operands.size()) return value;

  const auto go_on = [&] { return short_circuit(expression, at + 1, as_condition); };
  // What `or` stops at is true, and so is not None.
  const auto stop = [&] {
    return expression.kind == Expression::Kind::Or ? context_.present(value) : value;
  };
  b_.location = expression.location;
  const Scalar is_true = truth(context_, value);
  return expression.kind == Expression::Kind::And ? branch(is_true, go_on, stop)
                                                  : branch(is_true, stop, go_on);
}

Value FunctionLowering::compare_chain(const Expression& expression, size_t at, const Value& left) {
  const Program::Nesting nesting(program_, context_);
  const Value right = evaluate(expression.operands[at + 1]);
  b_.location = expression.location;
  const Scalar holds = compare(context_, expression.comparisons[at], left, right);
  if (at + 1 == expression.comparisons.size()) return holds;
  return branch(
      holds, [&] { return compare_chain(expression, at + 1, right); }, [&] { return holds; });
}

Value FunctionLowering::read_name(const std::string& name) {
  if (const auto slot = slots_.find(name); slot != slots_.end()) {
    if (const std::shared_ptr<const Value>& value = variables_[slot->second])
      return usable(context_, *value);
    throw UnassignedRead(b_.location, concat("'", name, "' is read before it is assigned"),
                         "Assign it first. A name assigned anywhere in a function is local to it.");
  }
  if (const std::optional<Captured> captured = source_.names->lookup(name))
    return materialize(context_, *captured);
  std::vector<std::string> known = names_;
  std::ranges::copy(source_.names->names(), std::back_inserter(known));
  context_.fail(concat("the name '", name, "' is not defined"),
                suggest_name(name, known) +
                    "Check its spelling, and define or import it before the first launch.");
}

Value FunctionLowering::read_item(const Value& container, const Value& key) {
  if (const std::optional<Value> own = call_method("__getitem__", {container, key})) return *own;
  const auto* names = container.as_host<Namespace>();
  const auto* text = key.as_static<std::string>();
  if (!names || !text) return load_item(context_, container, key);
  if (const std::optional<Captured> captured = names->item(*text))
    return materialize(context_, *captured);
  context_.fail(concat(describe(container), " has no item '", *text, "'"), "Check its spelling.");
}

} // namespace ws::frontend
