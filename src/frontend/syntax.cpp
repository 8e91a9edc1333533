#include "frontend/syntax.h"

#include "support/text.h"

namespace ws::frontend::syntax {
namespace {

void collect(const Expression& expression, bool is_target, std::vector<std::string>& names) {
  using Kind = Expression::Kind;
  if (is_target && expression.kind == Kind::Name) names.push_back(expression.name);
  if (expression.kind == Kind::Walrus) names.push_back(expression.operands[0].name);
  for (const Expression& operand : expression.operands)
    collect(operand,
            is_target && (expression.kind == Kind::Tuple || expression.kind == Kind::Starred),
            names);
}

template <typename Visit> void for_each_part(const Expression& expression, const Visit& visit) {
  visit(expression);
  for (const Expression& operand : expression.operands) for_each_part(operand, visit);
}

template <typename Visit> void for_each_part(const Block& block, const Visit& visit) {
  for (const Statement& statement : block) {
    for_each_part(statement.value, visit);
    for (const Expression& target : statement.targets) for_each_part(target, visit);
    for_each_part(statement.body, visit);
    for_each_part(statement.otherwise, visit);
  }
}

} // namespace

CompileError too_deeply_nested(Location location) {
  return {std::move(location), concat("the code is nested more than ", max_nesting, " levels deep"),
          "Split long expressions and `elif` chains into several statements."};
}

void collect_assigned(const Statement& statement, std::vector<std::string>& names) {
  collect(statement.value, false, names);
  for (const Expression& target : statement.targets) collect(target, true, names);
  for (const Block* block : {&statement.body, &statement.otherwise})
    for (const Statement& inner : *block) collect_assigned(inner, names);
}

std::set<std::string> free_names(const Function& function) {
  std::set<std::string> names;
  for_each_part(function.body, [&](const Expression& part) {
    if (part.kind == Expression::Kind::Name) names.insert(part.name);
    if (part.function) names.merge(free_names(*part.function));
  });
  std::vector<std::string> own = function.parameters;
  for (const Statement& statement : function.body) collect_assigned(statement, own);
  for (const std::string& name : own) names.erase(name);
  names.insert(function.nonlocals.begin(), function.nonlocals.end());
  return names;
}

std::set<std::string> assigned_by_closures(const Function& function) {
  std::set<std::string> names;
  for_each_part(function.body, [&](const Expression& part) {
    if (part.function)
      names.insert(part.function->nonlocals.begin(), part.function->nonlocals.end());
  });
  return names;
}

} // namespace ws::frontend::syntax
