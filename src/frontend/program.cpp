#include "frontend/program.h"

#include "frontend/function_lowering.h"
#include "types/text.h"

#include <algorithm>

namespace ws::frontend {

Program::Nesting::Nesting(Program& program, const Context& context) : program_(program) {
  if (program.nesting_ == syntax::max_nesting) throw syntax::too_deeply_nested(context.b.location);
  ++program.nesting_;
}

const Program::Instance& Program::instantiate(const Context& caller, const SourceFunction& callee,
                                              const std::vector<Value>& arguments) {
  const syntax::Function* tree = callee.tree.get();
  std::vector<Value> patterns;
  patterns.reserve(arguments.size());
  for (const Value& argument : arguments) patterns.push_back(adopt(rules_for(callee), argument));
  for (const Instance& instance : instances_)
    if (instance.tree == tree && std::ranges::equal(instance.parameters, patterns, same_type))
      return instance;
  if (std::ranges::find(in_progress_, tree) != in_progress_.end())
    caller.fail(concat(tree->name, " calls itself, and recursion is not supported"),
                "Rewrite it as a loop.");

  ir::Function& function =
      *module_.callees.emplace_back(std::make_unique<ir::Function>(tree->name));
  ir::Values parts;
  for (size_t at = 0; at < arguments.size(); ++at)
    flatten(caller.b, &arguments[at], patterns[at], parts);
  for (const ir::Value* part : parts) function.add_parameter(function.root().body(), part->type);
  std::span<ir::Value* const> parameters(function.parameters());
  std::vector<Value> inner_arguments;
  inner_arguments.reserve(patterns.size());
  for (const Value& pattern : patterns) inner_arguments.push_back(rebuild(pattern, parameters));

  in_progress_.push_back(tree);
  Value result;
  try {
    ir::Builder builder(function, ir::Builder::Order::Any);
    result = FunctionLowering(*this, callee, builder, FunctionLowering::Role::Device)
                 .run(inner_arguments);
  } catch (const CompileError& error) {
    throw error.called_from(caller.b.location);
  }
  in_progress_.pop_back();
  return instances_.emplace_back(Instance{tree, std::move(patterns), &function, std::move(result)});
}

} // namespace ws::frontend
