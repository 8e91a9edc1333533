#include "frontend/syntax.h"

#include "types/text.h"

namespace ws::frontend::syntax {
namespace {

void collect(const Expression& expression, bool is_target, std::vector<std::string>& names) {
  using Kind = Expression::Kind;
  if (is_target && expression.kind == Kind::Name) names.push_back(expression.name);
  if (expression.kind == Kind::Walrus) names.push_back(expression.operands[0].name);
  for (const Expression& operand : expression.operands)
    collect(operand, is_target && expression.kind == Kind::Tuple, names);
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

} // namespace ws::frontend::syntax
