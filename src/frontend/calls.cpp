#include "frontend/function_lowering.h"
#include "types/text.h"

#include <algorithm>

namespace ws::frontend {
namespace {

using builtins::Builtin;

struct Callable {
  std::string_view name;
  const std::vector<std::string>& parameters;
  Builtin::Form form = Builtin::Form::Function;
  size_t defaults = 0; ///< How many of the last parameters have one.
  std::function<Value(size_t)> default_value = {};
};

/// The arguments in the order of the parameters. The last `keywords.size()` given are named.
std::vector<Value> match_arguments(const Context& context, const Callable& callee,
                                   std::vector<Value> given,
                                   const std::vector<std::string>& keywords) {
  const std::vector<std::string>& parameters = callee.parameters;
  const bool is_variadic = callee.form == Builtin::Form::Variadic;
  const size_t required =
      parameters.size() - (callee.form == Builtin::Form::Optional ? 1 : callee.defaults);
  const std::string usage =
      concat("Call it as ", callee.name, "(", comma_separated(parameters, std::identity{}),
             !is_variadic         ? ")."
             : parameters.empty() ? "...)."
                                  : ", ...).");
  if (given.size() < required || (given.size() > parameters.size() && !is_variadic))
    context.fail(concat(callee.name, " takes ", counted(parameters.size(), "argument", "arguments"),
                        ", not ", given.size()),
                 usage);

  const size_t positional = given.size() - keywords.size();
  std::vector<std::optional<Value>> slots(given.begin(),
                                          given.begin() + static_cast<ptrdiff_t>(positional));
  slots.resize(callee.defaults > 0 ? parameters.size() : given.size());
  for (size_t at = 0; at < keywords.size(); ++at) {
    const auto index =
        static_cast<size_t>(std::ranges::find(parameters, keywords[at]) - parameters.begin());
    if (index >= slots.size() || slots[index] || is_variadic)
      context.fail(
          concat(callee.name, " got an unexpected or repeated argument '", keywords[at], "'"),
          usage);
    slots[index] = std::move(given[positional + at]);
  }

  std::vector<Value> ordered;
  for (std::optional<Value>& slot : slots) {
    const size_t at = ordered.size();
    if (!slot && at < required)
      context.fail(concat(callee.name, " needs the argument '", parameters[at], "'"), usage);
    ordered.push_back(slot ? std::move(*slot) : callee.default_value(at - required));
  }
  return ordered;
}

} // namespace

Value FunctionLowering::call(const Expression& expression) {
  return call(
      evaluate(expression.operands[0]), [&] { return evaluate_operands(expression, 1); },
      expression.keywords);
}

Value FunctionLowering::call(const Value& callee, const std::function<std::vector<Value>()>& given,
                             const std::vector<std::string>& keywords) {
  const auto arguments_for = [&](const Callable& callable) {
    return match_arguments(context_, callable, given(), keywords);
  };
  if (const auto* object = callee.as<builtins::Object>(); object && object->type->call) {
    const builtins::ObjectType& type = *object->type;
    const auto form = type.last_is_optional ? Builtin::Form::Optional : Builtin::Form::Function;
    return type.call(context_, object->parts,
                     arguments_for({type.description, type.parameters, form}));
  }
  if (const auto* entry = callee.as_static<const Builtin*>()) {
    const Builtin& builtin = **entry;
    return builtin.expand(context_,
                          arguments_for({builtin.name, builtin.parameters, builtin.form}));
  }
  if (const auto* dtype = callee.as_static<DType>()) {
    const std::vector<Value> arguments = arguments_for({name_of(*dtype), {"x"}});
    return context_.cast(context_.number(arguments[0], "the argument of a cast"), {*dtype});
  }
  if (const auto* function = callee.as_host<SourceFunction>()) {
    const auto default_value = [&](size_t at) { return materialize(function->defaults[at]); };
    return call_device_function(
        *function,
        arguments_for({function->tree->name, function->tree->parameters, Builtin::Form::Function,
                       function->defaults.size(), default_value}));
  }
  context_.fail(concat("a kernel cannot call ", describe(callee)),
                "Call an intrinsic, a math function, a cast, or a function decorated with jit.");
}

Value FunctionLowering::call_device_function(const SourceFunction& callee,
                                             const std::vector<Value>& arguments) {
  const Program::Instance& instance = program_.instantiate(context_, callee, arguments);
  ir::Values operands;
  for (size_t at = 0; at < arguments.size(); ++at)
    flatten(b_, &arguments[at], instance.parameters[at], operands);
  ir::Op& op = *b_.append(ir::Opcode::Call, std::move(operands), {.callee = instance.function});
  for (const ir::Value* result : instance.function->root().results)
    b_.function().add_result(op, result->type);

  std::span<ir::Value* const> results(op.results);
  const Value returned = rebuild(instance.result, results);
  const Value pattern = adopt(context_.rules, returned);
  ir::Values adopted;
  flatten(b_, &returned, pattern, adopted);
  results = adopted;
  return rebuild(pattern, results);
}

} // namespace ws::frontend
