#include "builtins/composites.h"
#include "frontend/function_lowering.h"
#include "frontend/nearest_name.h"
#include "support/text.h"

#include <algorithm>

namespace ws::frontend {
namespace {

using builtins::Builtin;
using builtins::Tuple;

struct Callable {
  std::string_view name;
  std::vector<std::string> parameters;
  Builtin::Form form = Builtin::Form::Function;
  size_t positional = parameters.size(); ///< How many may be given by position.
  bool has_rest = false;                 ///< The next parameter takes a tuple of any further ones.
  std::function<std::optional<Value>(const std::string&)> default_of = [](const std::string&) {
    return std::nullopt;
  };

  std::string usage() const {
    const char* more = form != Builtin::Form::Variadic ? "" : parameters.empty() ? "..." : ", ...";
    return concat("Call it as ", name, "(", comma_separated(parameters, std::identity{}), more,
                  ").");
  }
};

/// The arguments in the order of the parameters. The last `keywords.size()` given are named.
std::vector<Value> match_arguments(const Context& context, const Callable& callee,
                                   std::vector<Value> given,
                                   const std::vector<std::string>& keywords) {
  const std::vector<std::string>& parameters = callee.parameters;
  const bool is_variadic = callee.form == Builtin::Form::Variadic;
  const auto refuse_count = [&] {
    context.fail(concat(callee.name, " takes ", counted(callee.positional, "argument", "arguments"),
                        ", not ", given.size()),
                 callee.usage());
  };
  const auto unnamed = std::span(given).first(given.size() - keywords.size());
  const auto own =
      is_variadic ? unnamed : unnamed.first(std::min(unnamed.size(), callee.positional));
  if (own.size() < unnamed.size() && !callee.has_rest) refuse_count();

  std::vector<std::optional<Value>> slots(own.begin(), own.end());
  slots.resize(std::max(slots.size(), parameters.size()));
  if (callee.has_rest)
    slots[callee.positional] = context.within_limits(Tuple{{own.end(), unnamed.end()}});
  for (size_t at = 0; at < keywords.size(); ++at) {
    const auto index =
        static_cast<size_t>(std::ranges::find(parameters, keywords[at]) - parameters.begin());
    if (index == parameters.size() || slots[index] || is_variadic)
      context.fail(
          concat(callee.name, " got an unexpected or repeated argument '", keywords[at], "'"),
          suggest_name(keywords[at], parameters) + callee.usage());
    slots[index] = given[unnamed.size() + at];
  }
  if (callee.form == Builtin::Form::Optional && !slots.back()) slots.pop_back();

  std::vector<Value> ordered;
  for (std::optional<Value>& slot : slots) {
    if (!slot) slot = callee.default_of(parameters[ordered.size()]);
    if (!slot && keywords.empty() && ordered.size() < callee.positional) refuse_count();
    if (!slot)
      context.fail(concat(callee.name, " needs the argument '", parameters[ordered.size()], "'"),
                   callee.usage());
    ordered.push_back(std::move(*slot));
  }
  return ordered;
}

/// Once with None, and once without, for each argument that may be None.
Value expand(const Context& context, const Builtin& builtin, std::vector<Value> arguments) {
  const auto open = std::ranges::find_if(arguments, &Value::as<builtins::MaybeNone>);
  if (open == arguments.end()) return builtin.expand(context, arguments);
  if (context.b.function().op_count() > ir::max_kernel_ops)
    context.fail("this call has too many arguments that may be None", "Split it up.");
  const builtins::MaybeNone maybe = *open->as<builtins::MaybeNone>();
  return context.choose(context.b.convert(maybe.is_present, DType::Int64), 2,
                        [&](int64_t is_present) {
                          *open = is_present ? maybe.value[0] : Value{};
                          return expand(context, builtin, arguments);
                        });
}

Callable callable_of(const syntax::Function& tree) {
  return {tree.name, tree.parameters, Builtin::Form::Function, tree.positional, tree.has_rest};
}

Callable callable_of(const builtins::ObjectType& type) {
  using enum Builtin::Form;
  return {type.description, type.parameters,
          type.is_variadic        ? Variadic
          : type.last_is_optional ? Optional
                                  : Function};
}

} // namespace

Value FunctionLowering::call(const Expression& expression) {
  return call(
      evaluate(expression.operands[0]), [&] { return evaluate_operands(expression, 1); },
      expression.keywords);
}

std::vector<Value> FunctionLowering::arguments_of(const Builtin& builtin, std::vector<Value> given,
                                                  const std::vector<std::string>& keywords) const {
  return match_arguments(context_, {builtin.name, builtin.parameters, builtin.form},
                         std::move(given), keywords);
}

Value FunctionLowering::call(const Value& callee, const std::function<std::vector<Value>()>& given,
                             const std::vector<std::string>& keywords) {
  const auto present = [&] {
    std::vector<Value> all = given();
    for (Value& argument : all) argument = context_.present(argument);
    return all;
  };
  const auto arguments_for = [&](const Callable& callable) {
    return match_arguments(context_, callable, present(), keywords);
  };
  const auto with_first = [&](const Value& function, const Value& first) {
    return call(
        function,
        [&] {
          std::vector<Value> all = given();
          all.insert(all.begin(), first);
          return all;
        },
        keywords);
  };
  if (const auto* method = callee.as<builtins::BoundMethod>())
    return with_first(method->parts[0], method->parts[1]);
  if (const std::optional<Member> own =
          callee.as<Tuple>() ? find_member(callee, "__call__") : std::nullopt)
    return with_first(materialize(context_, own->value), callee);
  if (const auto* object = callee.as<builtins::Object>(); object && object->type->call)
    return object->type->call(context_, object->parts, arguments_for(callable_of(*object->type)));
  if (const auto* builtin = callee.as_static<const Builtin*>()) {
    const bool takes_none = (*builtin)->name == "print" || (*builtin)->name == "isinstance" ||
                            (*builtin)->name == "slice";
    return expand(context_, **builtin,
                  arguments_of(**builtin, takes_none ? given() : present(), keywords));
  }
  if (const auto* dtype = callee.as_static<DType>()) {
    const std::vector<Value> arguments = arguments_for({name_of(*dtype), {"x"}});
    return context_.cast(context_.number(arguments[0], "the argument of a cast"), {*dtype});
  }
  if (const auto* entry = callee.as_static<const Composite*>()) {
    const Composite& type = **entry;
    if (type.kind != Composite::Kind::Tuple)
      return construct(context_, type, arguments_for({type.name, {}, Builtin::Form::Variadic}));
    if (source_.names->member(&type, "__new__"))
      context_.fail(concat("a kernel cannot call ", type.name, ", which has a __new__ of its own"),
                    "Move what that does into a device function.");
    std::vector<std::string> fields;
    fields.reserve(type.fields.size());
    for (const Field& field : type.fields) fields.push_back(field.name);
    Callable constructor{type.name, fields};
    constructor.default_of = [&](const std::string& field) -> std::optional<Value> {
      const std::optional<Member> fallback = source_.names->member(&type, field);
      return fallback ? std::optional(materialize(context_, fallback->value)) : std::nullopt;
    };
    return context_.within_limits(
        Tuple{match_arguments(context_, constructor, given(), keywords), &type});
  }
  if (callee.as<builtins::Closure>() || callee.as_host<SourceFunction>())
    return call_device_function(callee, given(), keywords);
  const auto* object = callee.as_host<Namespace>();
  const std::string remedy =
      object ? object->instead_of_calling()
             : "Call an intrinsic, a math function, a cast, or a function decorated with jit.";
  if (!object || !remedy.empty())
    context_.fail(concat("a kernel cannot call ", describe(callee)), remedy);
  std::vector<Value> arguments = present();
  return call(
      materialize(context_, object->overload_for(arguments, keywords)), [&] { return arguments; },
      keywords);
}

Value FunctionLowering::call_device_function(const Value& callee, std::vector<Value> given,
                                             const std::vector<std::string>& keywords) {
  const auto* closure = callee.as<builtins::Closure>();
  const SourceFunction& function =
      closure ? dynamic_cast<const SourceFunction&>(*closure->function)
              : program_.as_called_from(*callee.as_host<SourceFunction>(), source_.dialect);
  Callable callable = callable_of(*function.tree);
  callable.default_of = [&](const std::string& name) -> std::optional<Value> {
    if (const auto found = function.defaults.find(name); found != function.defaults.end())
      return materialize(context_, found->second);
    const std::vector<std::string>& defaulted = function.tree->defaulted;
    const auto at = std::ranges::find(defaulted, name);
    return closure && at != defaulted.end()
               ? std::optional(closure->parts.elements[at - defaulted.begin()])
               : std::nullopt;
  };
  std::vector<Value> arguments = match_arguments(context_, callable, std::move(given), keywords);
  if (!function.declarations.empty())
    for (Value& argument : arguments) argument = context_.present(argument);
  if (closure) arguments.push_back(callee);
  for (Value& argument : arguments) argument = bind_closures(std::move(argument));
  Value result = program_.call(context_, function, arguments);
  if (function.derivative_rule) return apply_derivative_rule(function, arguments, result);
  return closure ? take_nonlocals(function, *closure, std::move(result)) : result;
}

} // namespace ws::frontend
