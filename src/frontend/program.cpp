#include "frontend/program.h"

#include "frontend/declarations.h"
#include "frontend/function_lowering.h"
#include "support/text.h"

#include <algorithm>

namespace ws::frontend {
namespace {

/// How often a function may call itself with new types, as one that walks along a tuple does.
constexpr int max_unfinished_instances = 64;
constexpr size_t max_recursive_operands = 4096;
constexpr int max_guesses = 8;
/// Calls that pass on changed constants could otherwise multiply without end.
constexpr size_t max_instances_with_constants = 2000;

template <typename Visit> void for_each_number(std::span<Value> values, const Visit& visit) {
  for (Value& value : values) {
    if (auto* number = std::get_if<builtins::Scalar>(&value)) visit(*number);
    if (auto* tuple = std::get_if<builtins::Tuple>(&value)) for_each_number(tuple->elements, visit);
    if (auto* closure = std::get_if<builtins::Closure>(&value))
      for_each_number(closure->parts.elements, visit);
  }
}

bool is_constant(const Value& value) {
  if (const auto* tuple = value.as<builtins::Tuple>())
    return std::ranges::all_of(tuple->elements, is_constant);
  if (const auto* object = value.as<builtins::Object>())
    return std::ranges::all_of(object->parts, &ir::Value::is_constant);
  const auto* number = value.as<builtins::Scalar>();
  return number ? number->is_constant : !value.as<builtins::Array>();
}

void require_constant(const Context& caller, const Value& argument, const syntax::Function& callee,
                      size_t at) {
  if (is_constant(argument)) return;
  caller.fail(concat("the argument '", callee.parameters[at], "' of ", callee.name,
                     " is constexpr, but this is ", describe(argument),
                     " that is only known when the kernel runs"),
              "Pass a literal, a global constant, or a constexpr parameter.");
}

Int128 bits_of_constant(const builtins::Scalar& number) {
  return number.value->type.is_float() ? std::bit_cast<int64_t>(number.value->real)
                                       : number.value->integer();
}

ir::Value* constant_from_bits(ir::Builder& b, ScalarType type, Int128 bits) {
  if (!is_float(type.dtype)) return b.constant(type.dtype, bits);
  return b.real(Context::working_dtype(type, true),
                std::bit_cast<double>(static_cast<int64_t>(bits)));
}

} // namespace

Program::Nesting::Nesting(Program& program, const Context& context) : program_(program) {
  if (program.nesting_ == syntax::max_nesting) throw syntax::too_deeply_nested(context.b.location);
  ++program.nesting_;
}

Value Program::call(const Context& caller, const SourceFunction& callee,
                    std::vector<Value> arguments) {
  ir::Builder& b = caller.b;
  Instance wanted{&callee, apply_declaration(caller, callee, arguments, false), {}};
  ir::Values operands;
  for (const Value& argument : arguments)
    flatten(b, &argument, wanted.parameters.emplace_back(adopt(rules_for(callee), argument)),
            operands);
  const bool is_specialized = keeps_constants(callee);
  for (size_t at = 0; at < arguments.size(); ++at) {
    const bool is_constexpr = callee.tree->takes_constant(at);
    if (is_constexpr) require_constant(caller, arguments[at], *callee.tree, at);
    for_each_number(std::span(arguments).subspan(at, 1), [&](const builtins::Scalar& number) {
      const bool is_kept = number.is_constant && !number.imag &&
                           (is_constexpr || (is_specialized && !is_inexact(number.type.dtype)));
      wanted.constants.push_back(is_kept ? std::optional(bits_of_constant(number)) : std::nullopt);
    });
  }
  const Instance& instance = instantiate(caller, std::move(wanted), operands);
  if (!instance.result) throw UnknownResult();

  ir::Op& op =
      *b.append(ir::Opcode::Call, std::move(operands), {.callee = instance.function.get()});
  for (const ir::Value* part : instance.result_parts) b.function().add_result(op, part->type);
  std::span<ir::Value* const> results(op.results);
  const Value returned = rebuild(*instance.result, results);
  const Value pattern = adopt(caller.rules, returned);
  ir::Values adopted;
  flatten(b, &returned, pattern, adopted);
  results = adopted;
  return rebuild(pattern, results);
}

const SourceFunction& Program::as_called_from(const SourceFunction& function, Dialect dialect) {
  if (!function.takes_callers_dialect || function.dialect == dialect) return function;
  SourceFunction& twin = in_other_dialect_.try_emplace(&function, function).first->second;
  twin.dialect = dialect;
  return twin;
}

bool Program::keeps_constants(const SourceFunction& callee) const {
  const auto is_in_progress = [&](const Instance& instance) {
    return instance.source->tree == callee.tree && !instance.is_finished;
  };
  return instances_.size() < max_instances_with_constants &&
         std::ranges::none_of(instances_, is_in_progress);
}

const Program::Instance& Program::instantiate(const Context& caller, Instance wanted,
                                              const ir::Values& operands) {
  int unfinished = 0;
  for (Instance& instance : instances_) {
    if (instance.source->tree != wanted.source->tree ||
        instance.source->dialect != wanted.source->dialect)
      continue;
    if (instance.constants == wanted.constants &&
        std::ranges::equal(instance.parameters, wanted.parameters, same_type)) {
      instance.is_recursive |= !instance.is_finished;
      return instance;
    }
    if (!instance.is_finished) ++unfinished;
  }
  if (unfinished == max_unfinished_instances ||
      (unfinished > 0 && operands.size() > max_recursive_operands))
    caller.fail(
        concat(wanted.source->tree->name, " keeps calling itself with arguments of new types"),
        "Pass the same types in each call.");

  const size_t first = instances_.size();
  Instance& instance = instances_.emplace_back(std::move(wanted));
  try {
    lower_until_settled(caller, instance, operands);
  } catch (const UnknownResult&) {
    discard_from(first);
    const auto lacks_guess = [](const Instance& outer) {
      return outer.is_recursive && !outer.result;
    };
    if (std::ranges::any_of(instances_, lacks_guess)) throw;
    caller.fail("this function's recursion never ends",
                "Give it a path that returns without calling itself.");
  } catch (const CompileError&) {
    discard_from(first);
    throw;
  }
  instance.is_finished = true;
  return instance;
}

void Program::lower_until_settled(const Context& caller, Instance& instance,
                                  const ir::Values& operands) {
  const size_t own_count = instances_.size();
  for (int guesses = 0; guesses < max_guesses; ++guesses) {
    Value result;
    try {
      result = lower(instance, operands);
    } catch (const CompileError& error) {
      throw error.called_from(caller.b.location);
    }
    const bool is_settled =
        !instance.is_recursive || (instance.result && same_type(*instance.result, result));
    instance.result = std::move(result);
    instance.result_parts = instance.function->root().results;
    if (is_settled) return;
    // What it called was lowered with the wrong guess.
    discard_from(own_count);
    discarded_.push_back(std::move(instance.function));
  }
  caller.fail(concat("the result of ", instance.source->tree->name,
                     " has a new type in each of its calls to itself"),
              "Return the same type on every path.");
}

Value Program::lower(Instance& instance, const ir::Values& operands) {
  instance.function = std::make_unique<ir::Function>(instance.source->tree->name);
  ir::Function& function = *instance.function;
  function.is_for_derivative = is_for_derivative_;
  for (const ir::Value* operand : operands)
    function.add_parameter(function.root().body(), operand->type);
  std::span<ir::Value* const> parameters(function.parameters());
  std::vector<Value> arguments;
  arguments.reserve(instance.parameters.size());
  for (const Value& pattern : instance.parameters)
    arguments.push_back(rebuild(pattern, parameters));
  ir::Builder builder(function, ir::Builder::Order::Any);
  auto constant = instance.constants.begin();
  for_each_number(arguments, [&](builtins::Scalar& number) {
    if (const std::optional<Int128>& known = *constant++) {
      number.value = constant_from_bits(builder, number.type, *known);
      number.is_constant = true;
    }
  });
  return FunctionLowering(*this, *instance.source, builder, FunctionLowering::Role::Device)
      .run(arguments, instance.declaration);
}

void Program::discard_from(size_t first) {
  for (; instances_.size() > first; instances_.pop_back())
    discarded_.push_back(std::move(instances_.back().function));
}

std::vector<ir::FunctionPtr> Program::take_functions() {
  std::vector<ir::FunctionPtr> functions;
  functions.reserve(instances_.size());
  for (Instance& instance : instances_) functions.push_back(std::move(instance.function));
  return functions;
}

} // namespace ws::frontend
