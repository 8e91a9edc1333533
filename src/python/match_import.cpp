#include "python/match_import.h"

#include "builtins/builtin.h"
#include "python/unsupported_syntax.h"

namespace ws::python {
namespace {

using frontend::syntax::Expression;
using frontend::syntax::Statement;
using Kind = Expression::Kind;

/// No Python name has a space. Once a case has matched, an inner `match` may take the name over.
constexpr const char* subject_name = "match subject";

struct TupleClass final : builtins::HostObject {
  std::string describe() const override { return "tuple"; }
  std::string qualified_name() const override { return "builtins.tuple"; }
};

/// Makes the expressions that test a subject against one pattern.
class Tests {
public:
  Tests(nb::handle pattern, const NodeImports& import)
      : pattern_(pattern), import_(import), where_(import.location(pattern)) {}

  Expression of(const Expression& subject) const {
    const std::string kind = class_name(pattern_);
    if (kind == "MatchValue")
      return compare(subject, Comparison::Equal, import_.expression(pattern_.attr("value")));
    if (kind == "MatchSingleton")
      return compare(subject, Comparison::Is, constant(import_literal(pattern_.attr("value"))));
    if (kind == "MatchAs") return capture(subject);
    if (kind == "MatchSequence") return sequence(subject);
    if (kind != "MatchOr") return constant(builtins::Value{unsupported_syntax(kind)});
    Expression any{Kind::Or, where_};
    for (const nb::handle inner : pattern_.attr("patterns"))
      any.operands.push_back(Tests(inner, import_).of(subject));
    return any;
  }

private:
  Expression constant(frontend::Captured value) const {
    return {.location = where_, .constant = std::move(value)};
  }

  Expression builtin(const char* name) const {
    return constant(builtins::Value{builtins::Static{builtins::find_builtin("builtins", name)}});
  }

  Expression compare(Expression left, Comparison op, Expression right) const {
    return {.kind = Kind::Compare,
            .location = where_,
            .operands = {std::move(left), std::move(right)},
            .comparisons = {op}};
  }

  Expression capture(const Expression& subject) const {
    Expression all{Kind::And, where_, {constant(frontend::Number{true})}};
    if (const nb::object inner = pattern_.attr("pattern"); !inner.is_none())
      all.operands.push_back(Tests(inner, import_).of(subject));
    if (pattern_.attr("name").is_none()) return all;
    const Expression name{Kind::Name, where_, {}, text_of(pattern_.attr("name"))};
    // A tuple of one element is true, whatever was assigned.
    all.operands.push_back({Kind::Tuple, where_, {{Kind::Walrus, where_, {name, subject}}}});
    return all;
  }

  Expression sequence(const Expression& subject) const {
    const nb::list patterns(pattern_.attr("patterns"));
    for (const nb::handle inner : patterns)
      if (class_name(inner) == "MatchStar") return Tests(inner, import_).of(subject);
    const Expression length{Kind::Call, where_, {builtin("len"), subject}};
    const Expression tuple =
        constant(builtins::Value{builtins::Static{std::make_shared<const TupleClass>()}});
    Expression all{
        Kind::And,
        where_,
        {{Kind::Call, where_, {builtin("isinstance"), subject, tuple}},
         compare(length, Comparison::Equal, constant(frontend::Number{Int128{patterns.size()}}))}};
    for (size_t at = 0; at < patterns.size(); ++at)
      all.operands.push_back(
          Tests(nb::object(patterns[at]), import_)
              .of({Kind::Subscript, where_, {subject, constant(frontend::Number{Int128{at}})}}));
    return all;
  }

  nb::handle pattern_;
  const NodeImports& import_;
  Location where_;
};

} // namespace

Statement import_match(nb::handle node, const NodeImports& import) {
  const Location where = import.location(node);
  const Expression subject{Kind::Name, where, {}, subject_name};
  const nb::list cases(node.attr("cases"));
  if (cases.size() > frontend::syntax::max_nesting / 2)
    throw frontend::syntax::too_deeply_nested(where);
  frontend::syntax::Block rest;
  for (size_t at = cases.size(); at-- > 0;) {
    const nb::object one = cases[at];
    const nb::object pattern = one.attr("pattern");
    Expression test{Kind::And, import.location(pattern), {Tests(pattern, import).of(subject)}};
    if (!one.attr("guard").is_none()) test.operands.push_back(import.expression(one.attr("guard")));
    Statement branch{Statement::Kind::If, test.location, test, {}, import.block(one.attr("body")),
                     std::move(rest)};
    rest.clear();
    rest.push_back(std::move(branch));
  }
  rest.insert(rest.begin(),
              {Statement::Kind::Assign, where, import.expression(node.attr("subject")), {subject}});
  return {Statement::Kind::If,
          where,
          {.location = where, .constant = frontend::Number{true}},
          {},
          std::move(rest)};
}

} // namespace ws::python
