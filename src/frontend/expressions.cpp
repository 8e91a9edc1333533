#include "builtins/arithmetic.h"
#include "builtins/attributes.h"
#include "builtins/comparisons.h"
#include "builtins/composites.h"
#include "builtins/subscripts.h"
#include "builtins/views.h"
#include "frontend/function_lowering.h"
#include "support/text.h"

namespace ws::frontend {
namespace {

builtins::Scalar python_value(const Context& context, const Number& number) {
  if (const auto* truth = std::get_if<bool>(&number.value)) return context.python_bool(*truth);
  if (const auto* real = std::get_if<double>(&number.value)) return context.python_float(*real);
  if (const auto* z = std::get_if<std::complex<double>>(&number.value))
    return context.python_complex(z->real(), z->imag());
  return context.python_int(std::get<Int128>(number.value));
}

builtins::Scalar number_value(const Context& context, const Number& number) {
  const builtins::Scalar python = python_value(context, number);
  return number.dtype ? context.cast(python, {*number.dtype}) : python;
}

} // namespace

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
    const Value unpacked = evaluate(operand.operands[0]);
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
  case Kind::Unary: return unary(context_, expression.unary, operands[0]);
  case Kind::Binary: return binary(context_, expression.binary, operands[0], operands[1]);
  default: return materialize(expression.constant);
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
  const auto stop = [&] { return value; };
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
    if (const std::shared_ptr<const Value>& value = variables_[slot->second]) return usable(*value);
    throw UnassignedRead(b_.location, concat("'", name, "' is read before it is assigned"),
                         "Assign it first. A name assigned anywhere in a function is local to it.");
  }
  if (const std::optional<Captured> captured = source_.names->lookup(name))
    return materialize(*captured);
  context_.fail(concat("the name '", name, "' is not defined"),
                "Check its spelling, and define or import it before the first launch.");
}

Value FunctionLowering::read_attribute(const Value& owner, const std::string& name) {
  if (std::optional<Value> found = find_attribute(context_, owner, name)) return *found;
  if (const auto* names = owner.as_host<Namespace>())
    if (const std::optional<Captured> captured = names->lookup(name)) return materialize(*captured);
  context_.fail(concat(describe(owner), " has no attribute '", name, "' in kernels"),
                "Check its spelling against the reference page of the manual.");
}

Value FunctionLowering::read_item(const Value& container, const Value& key) {
  const auto* names = container.as_host<Namespace>();
  const auto* text = key.as_static<std::string>();
  if (!names || !text) return load_item(context_, container, key);
  if (const std::optional<Captured> captured = names->item(*text)) return materialize(*captured);
  context_.fail(concat(describe(container), " has no item '", *text, "'"), "Check its spelling.");
}

Value FunctionLowering::materialize(const Captured& captured) {
  if (const auto* number = std::get_if<Number>(&captured)) return number_value(context_, *number);
  if (const auto* array = std::get_if<ConstantArray>(&captured))
    return builtins::row_major_array(b_, array->element, b_.address(array->memory), array->shape);
  if (const auto* subscript = std::get_if<Subscript>(&captured))
    return load_item(context_, materialize(subscript->operands[0]),
                     materialize(subscript->operands[1]));
  if (const auto* elements = std::get_if<std::vector<Captured>>(&captured)) {
    builtins::Tuple tuple;
    for (const Captured& element : *elements) tuple.elements.push_back(materialize(element));
    return tuple;
  }
  if (const auto* typed = std::get_if<Typed>(&captured)) {
    const std::vector<Value> parts = elements_of(materialize(typed->parts));
    return typed->type->is_tuple() ? builtins::Tuple{parts, typed->type}
                                   : wrap_number(*typed->type, *parts[0].as<Scalar>());
  }
  const auto& value = std::get<Value>(captured);
  const auto* builtin = value.as_static<const builtins::Builtin*>();
  using Form = builtins::Builtin::Form;
  if (builtin && ((*builtin)->form == Form::Variable || (*builtin)->form == Form::Template))
    return (*builtin)->expand(context_, {});
  return usable(value);
}

Value FunctionLowering::usable(Value value) const {
  if (const auto* unusable = value.as<builtins::Unusable>())
    context_.fail(unusable->problem, unusable->remedy);
  return value;
}

} // namespace ws::frontend
