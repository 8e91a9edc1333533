// A nested function becomes a device function with hidden parameters: its defaults, and the
// variables around it that it uses. Those are read whenever it is called or handed on. The ones
// that it declares nonlocal come back with its result, so only the function that owns them can call
// it.

#include "frontend/function_lowering.h"
#include "support/text.h"

#include <algorithm>

namespace ws::frontend {

using builtins::Closure;

Value FunctionLowering::define_closure(const Expression& definition) {
  std::shared_ptr<SourceFunction>& function =
      program_.nested_functions[{definition.function.get(), source_.dialect}];
  if (!function) {
    function = std::make_shared<SourceFunction>();
    function->tree = definition.function;
    function->names = source_.names;
    function->dialect = source_.dialect;
    function->fastmath = source_.fastmath;
    function->is_from_library = source_.is_from_library;
    function->is_nested = true;
    for (const std::string& name : free_names(*definition.function))
      if (slots_.contains(name) && name != definition.function->name)
        function->closed_over.push_back(name);
  }
  for (const std::string& name : definition.function->nonlocals) {
    if (!slots_.contains(name))
      context_.fail(concat("the nonlocal '", name, "' lies outside the kernel"),
                    "Captured names are constants; write results to an array argument.");
    const std::vector<std::string>& own = source_.tree->nonlocals;
    if (std::ranges::count(source_.closed_over, name) > std::ranges::count(own, name))
      context_.fail(concat("the nonlocal '", name, "' lies two functions further out"),
                    concat("Declare it nonlocal in ", source_.tree->name, " too."));
  }
  return context_.within_limits(Closure{function, {evaluate_operands(definition)}});
}

Value FunctionLowering::bind_closures(Value value, int depth) {
  constexpr int max_depth = 32;
  if (auto* tuple = std::get_if<builtins::Tuple>(&value))
    for (Value& element : tuple->elements) element = bind_closures(std::move(element), depth);
  auto* closure = std::get_if<Closure>(&value);
  if (!closure || closure->is_bound) return value;
  const auto& function = dynamic_cast<const SourceFunction&>(*closure->function);
  if (depth == max_depth)
    context_.fail(
        concat("the nested function ", function.tree->name, " reaches itself through a variable"),
        "Only a `def` can call itself. Define functions that call each other outside the kernel.");
  closure->is_bound = true;
  for (const std::string& name : function.closed_over)
    closure->parts.elements.push_back(read_name(name));
  for (Value& part : closure->parts.elements) part = bind_closures(std::move(part), depth + 1);
  return context_.within_limits(std::move(value));
}

void FunctionLowering::receive_closure(const Closure& own) {
  const auto set = [&](const std::string& name, const Value& value) {
    variables_[slots_.at(name)] = std::make_shared<const Value>(value);
  };
  if (!variables_[slots_.at(source_.tree->name)]) set(source_.tree->name, own);
  for (size_t at = 0; at < source_.closed_over.size(); ++at)
    set(source_.closed_over[at], own.parts.elements[source_.tree->defaulted.size() + at]);
}

Value FunctionLowering::with_nonlocals(Value result) {
  if (source_.tree->nonlocals.empty()) return result;
  builtins::Tuple all{{std::move(result)}};
  for (const std::string& name : source_.tree->nonlocals) all.elements.push_back(read_name(name));
  return all;
}

Value FunctionLowering::take_nonlocals(const SourceFunction& callee, const Closure& closure,
                                       Value returned) {
  const std::vector<std::string>& names = callee.tree->nonlocals;
  if (names.empty()) return returned;
  if (closure.is_bound)
    context_.fail(concat(callee.tree->name, " has nonlocal variables, so only the function that "
                                            "defines it can call it"),
                  "Return the new values instead, or keep them in a local.array.");
  const std::vector<Value> all = elements_of(returned);
  for (size_t at = 0; at < names.size(); ++at)
    variables_[slots_.at(names[at])] = std::make_shared<const Value>(all[at + 1]);
  return all[0];
}

} // namespace ws::frontend
