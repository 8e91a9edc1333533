// A nested function becomes a device function with hidden parameters: its defaults, and the
// variables around it that it reads. Those are read whenever it is called or handed on, and since
// it cannot assign to them, it sees what it would in Python.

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
    function->is_nested = true;
    for (const std::string& name : free_names(*definition.function))
      if (slots_.contains(name) && name != definition.function->name)
        function->closed_over.push_back(name);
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

} // namespace ws::frontend
