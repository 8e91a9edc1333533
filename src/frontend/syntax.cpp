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

void collect_used(const Expression& expression, std::set<std::string>& names) {
  if (expression.kind == Expression::Kind::Name) names.insert(expression.name);
  if (expression.function) names.merge(free_names(*expression.function));
  for (const Expression& operand : expression.operands) collect_used(operand, names);
}

void collect_used(const Block& block, std::set<std::string>& names) {
  for (const Statement& statement : block) {
    collect_used(statement.value, names);
    for (const Expression& target : statement.targets) collect_used(target, names);
    collect_used(statement.body, names);
    collect_used(statement.otherwise, names);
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
  collect_used(function.body, names);
  std::vector<std::string> own = function.parameters;
  for (const Statement& statement : function.body) collect_assigned(statement, own);
  for (const std::string& name : own) names.erase(name);
  return names;
}

} // namespace ws::frontend::syntax
