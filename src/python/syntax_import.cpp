#include "python/syntax_import.h"

#include "ir/errors.h"
#include "python/exceptions.h"
#include "python/match_import.h"
#include "python/objects.h"
#include "python/unsupported_syntax.h"
#include "support/text.h"

#include <algorithm>
#include <limits>

namespace ws::python {
namespace {

using frontend::syntax::Block;
using frontend::syntax::Expression;
using frontend::syntax::Statement;

/// In the order of our enumerations.
constexpr auto unary_names = std::to_array<std::string_view>({"USub", "UAdd", "Invert"});
constexpr auto binary_names =
    std::to_array<std::string_view>({"Add", "Sub", "Mult", "Div", "FloorDiv", "Mod", "Pow",
                                     "LShift", "RShift", "BitAnd", "BitOr", "BitXor"});
constexpr auto comparison_names = std::to_array<std::string_view>(
    {"Eq", "NotEq", "Lt", "LtE", "Gt", "GtE", "Is", "IsNot", "In", "NotIn"});

template <typename Enum, size_t count>
std::optional<Enum> find_operator(const std::array<std::string_view, count>& names,
                                  nb::handle node) {
  const auto* found = std::ranges::find(names, class_name(node));
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<Enum>(found - names.begin()));
}

const frontend::Number* literal_number(const Expression& expression) {
  const auto* number = std::get_if<frontend::Number>(&expression.constant);
  return number && !std::holds_alternative<bool>(number->value) ? number : nullptr;
}

nb::object python_operator(const char* name) { return nb::module_::import_("operator").attr(name); }

nb::object evaluate_in_python(const Expression& expression) {
  constexpr std::array unary{"neg", "pos", "invert"};
  constexpr std::array binary{"add", "sub",    "mul",    "truediv", "floordiv", "mod",
                              "pow", "lshift", "rshift", "and_",    "or_",      "xor"};
  const frontend::Number& x = *literal_number(expression.operands.front());
  if (expression.kind == Expression::Kind::Unary)
    return python_operator(unary.at(static_cast<size_t>(expression.unary)))(to_python(x));

  frontend::Number y = *literal_number(expression.operands.back());
  const bool grows =
      expression.binary == BinaryOperator::Power || expression.binary == BinaryOperator::ShiftLeft;
  // Past 128, only the parity of an exponent can matter to a result that still fits.
  if (auto* exponent = std::get_if<Int128>(&y.value);
      grows && exponent && std::holds_alternative<Int128>(x.value))
    *exponent = std::min(*exponent, 128 + (*exponent & 1));
  return python_operator(binary.at(static_cast<size_t>(expression.binary)))(to_python(x),
                                                                            to_python(y));
}

/// Python folds arithmetic on literals before Numba sees it, so `2**64 - 1` and `10**-3` mean what
/// they do outside a kernel.
void fold_literals(Expression& expression) {
  if (!std::ranges::all_of(expression.operands, literal_number)) return;
  try {
    expression = {.location = expression.location,
                  .constant = import_literal(evaluate_in_python(expression))};
  } catch (const nb::python_error&) { // NOLINT(bugprone-empty-catch)
    // `1 // 0` and the like are left to the kernel's own rules.
  }
}

class Importer {
public:
  Importer(std::shared_ptr<const Source> source, int line_offset)
      : source_(std::move(source)), line_offset_(line_offset) {}

  /// Of a `def` or a lambda. The expressions of its defaults go to `defaults`, if that is given.
  frontend::syntax::Function function(nb::handle node,
                                      std::vector<Expression>* defaults = nullptr) {
    const bool is_lambda = class_name(node) == "Lambda";
    frontend::syntax::Function result{
        is_lambda ? "<lambda>" : text_of(node.attr("name")), location(node), {}, {}};
    import_parameters(node.attr("args"), result, defaults);
    const std::shared_ptr<const Source> outer = source_;
    if (defaults)
      source_ = std::make_shared<Source>(
          Source{outer->path, result.name, outer->first_line, outer->lines});
    std::vector<std::string>* const outer_nonlocals =
        std::exchange(nonlocals_, defaults ? &result.nonlocals : nullptr);
    if (is_lambda)
      result.body.push_back(
          {Statement::Kind::Return, result.location, expression(node.attr("body"))});
    else result.body = block(node.attr("body"));
    source_ = outer;
    nonlocals_ = outer_nonlocals;
    return result;
  }

private:
  void import_parameters(nb::handle node, frontend::syntax::Function& result,
                         std::vector<Expression>* defaults) {
    if (!node.attr("kwarg").is_none())
      throw CompileError(result.location, "a **kwargs parameter is not supported",
                         "Give each argument a parameter of its own.");
    const auto add = [&](nb::handle parameter) {
      result.parameters.push_back(text_of(parameter.attr("arg")));
    };
    const auto add_default = [&](size_t at, nb::handle value) {
      result.defaulted.push_back(result.parameters.at(at));
      if (defaults) defaults->push_back(expression(value));
    };
    for (const char* group : {"posonlyargs", "args"})
      for (const nb::handle parameter : node.attr(group)) add(parameter);
    result.positional = result.parameters.size();
    size_t at = result.positional - nb::list(node.attr("defaults")).size();
    for (const nb::handle value : node.attr("defaults")) add_default(at++, value);
    result.has_rest = !node.attr("vararg").is_none();
    if (result.has_rest) add(node.attr("vararg"));
    at = result.parameters.size();
    for (const nb::handle parameter : node.attr("kwonlyargs")) add(parameter);
    for (const nb::handle value : node.attr("kw_defaults"))
      if (++at; !value.is_none()) add_default(at - 1, value);
  }

  Expression nested_function(nb::handle node) {
    Expression result{Expression::Kind::Lambda, location(node)};
    result.function =
        std::make_shared<const frontend::syntax::Function>(function(node, &result.operands));
    return result;
  }

  /// Where Python itself treats a list or a set of this kind as a tuple.
  Expression sequence(nb::handle node, bool is_unordered = false) {
    const bool is_display =
        class_name(node) == "List" || (is_unordered && class_name(node) == "Set");
    return is_display ? compound(node, Expression::Kind::Tuple, {"elts"}) : expression(node);
  }

  Location location(nb::handle node) const {
    // A tree that a program built may have no ends.
    const auto number = [&](const char* name) {
      const nb::object value = nb::getattr(node, name, nb::none());
      return value.is_none() ? 0 : nb::cast<int>(value);
    };
    const int end = number("end_lineno") == number("lineno") ? number("end_col_offset")
                                                             : std::numeric_limits<int>::max();
    return std::make_shared<const SourceSpan>(
        SourceSpan{source_, number("lineno") + line_offset_, number("col_offset"), end});
  }

  Expression unsupported(nb::handle node, const std::string& kind) const {
    return {.location = location(node), .constant = builtins::Value{unsupported_syntax(kind)}};
  }

  template <typename Import> auto nested(nb::handle node, const Import& import) {
    if (++depth_ > frontend::syntax::max_nesting)
      throw frontend::syntax::too_deeply_nested(location(node));
    auto result = import();
    --depth_;
    return result;
  }

  Block block(nb::handle nodes) {
    Block statements;
    for (const nb::handle node : nodes)
      statements.push_back(nested(node, [&] { return statement(node); }));
    return statements;
  }

  Statement statement(nb::handle node) {
    using Kind = Statement::Kind;
    const std::string kind = class_name(node);
    Statement result{.location = location(node)};
    const auto fill = [&](Kind as, const char* value, const char* target = nullptr) {
      result.kind = as;
      if (!node.attr(value).is_none())
        result.value = as == Kind::For ? sequence(node.attr(value)) : expression(node.attr(value));
      if (target) result.targets.push_back(expression(node.attr(target)));
    };
    const auto fill_compound = [&](Kind as, const char* value, const char* target = nullptr) {
      fill(as, value, target);
      result.body = block(node.attr("body"));
      result.otherwise = block(node.attr("orelse"));
    };

    if (kind == "Expr") fill(Kind::Evaluate, "value");
    else if (kind == "Return") fill(Kind::Return, "value");
    else if (kind == "Raise" && !node.attr("exc").is_none() && node.attr("cause").is_none())
      fill(Kind::Raise, "exc");
    else if (kind == "Assert") return assertion(node);
    else if (kind == "Match") return match(node);
    else if (kind == "If") fill_compound(Kind::If, "test");
    else if (kind == "While") fill_compound(Kind::While, "test");
    else if (kind == "For") fill_compound(Kind::For, "iter", "target");
    else if (kind == "FunctionDef" && nb::list(node.attr("decorator_list")).empty())
      result = {Kind::Assign,
                result.location,
                nested_function(node),
                {{Expression::Kind::Name, result.location, {}, text_of(node.attr("name"))}}};
    else if (kind == "Nonlocal" && nonlocals_)
      for (const nb::handle name : node.attr("names")) nonlocals_->push_back(text_of(name));
    else if (kind == "Break") result.kind = Kind::Break;
    else if (kind == "Continue") result.kind = Kind::Continue;
    else if (kind == "AnnAssign")
      fill(node.attr("value").is_none() ? Kind::Evaluate : Kind::Assign, "value", "target");
    else if (kind == "Assign") {
      fill(Kind::Assign, "value");
      append(result.targets, node.attr("targets"));
    } else if (kind == "AugAssign") {
      fill(Kind::Update, "value", "target");
      if (const auto op = find_operator<BinaryOperator>(binary_names, node.attr("op")))
        result.binary = *op;
      else result.value = unsupported(node, "MatMult");
    } else if (kind != "Pass") result.value = unsupported(node, kind);
    return result;
  }

  Statement match(nb::handle node) {
    return import_match(node, {std::bind_front(&Importer::location, this),
                               std::bind_front(&Importer::expression, this),
                               std::bind_front(&Importer::block, this)});
  }

  /// `if test: pass else: raise AssertionError(msg)`, or nothing under `python -O`.
  Statement assertion(nb::handle node) {
    const Location where = location(node);
    if (nb::module_::import_("builtins").attr("__debug__").is(nb::bool_(false)))
      return {.location = where};
    const builtins::Static type = builtins::Host(exception_class(PyExc_AssertionError));
    Expression error{
        Expression::Kind::Call, where, {{.location = where, .constant = builtins::Value{type}}}};
    if (!node.attr("msg").is_none()) error.operands.push_back(expression(node.attr("msg")));
    return {.kind = Statement::Kind::If,
            .location = where,
            .value = expression(node.attr("test")),
            .otherwise = {{Statement::Kind::Raise, where, std::move(error)}}};
  }

  void append(std::vector<Expression>& expressions, nb::handle nodes) {
    for (const nb::handle node : nodes) expressions.push_back(expression(node));
  }

  Expression expression(nb::handle node) {
    return nested(node, [&] { return import_expression(node); });
  }

  Expression compound(nb::handle node, Expression::Kind kind,
                      std::initializer_list<const char*> fields) {
    Expression result{kind, location(node)};
    for (const char* field : fields) {
      const nb::object child = node.attr(field);
      if (nb::isinstance<nb::list>(child)) append(result.operands, child);
      else
        result.operands.push_back(child.is_none() ? Expression{.location = result.location}
                                                  : expression(child));
    }
    return result;
  }

  Expression import_expression(nb::handle node) {
    using Kind = Expression::Kind;
    const std::string kind = class_name(node);
    if (kind == "Constant")
      return {.location = location(node), .constant = import_literal(node.attr("value"))};
    if (kind == "Name") return {Kind::Name, location(node), {}, text_of(node.attr("id"))};
    if (kind == "Subscript") return compound(node, Kind::Subscript, {"value", "slice"});
    if (kind == "Starred") return compound(node, Kind::Starred, {"value"});
    if (kind == "Lambda") return nested_function(node);
    if (kind == "Tuple" || (kind == "List" && class_name(node.attr("ctx")) == "Store"))
      return compound(node, Kind::Tuple, {"elts"});
    if (kind == "Slice") return compound(node, Kind::Slice, {"lower", "upper", "step"});
    if (kind == "IfExp") return compound(node, Kind::Conditional, {"test", "body", "orelse"});
    if (kind == "NamedExpr") return compound(node, Kind::Walrus, {"target", "value"});
    if (kind == "BoolOp")
      return compound(node, class_name(node.attr("op")) == "And" ? Kind::And : Kind::Or,
                      {"values"});
    if (kind == "UnaryOp") return unary(node);
    if (kind == "BinOp") return binary(node);
    if (kind == "Compare") return comparison(node);
    if (kind == "Call") return call(node);
    if (kind != "Attribute") return unsupported(node, kind);
    Expression attribute = compound(node, Kind::Attribute, {"value"});
    attribute.name = text_of(node.attr("attr"));
    return attribute;
  }

  Expression unary(nb::handle node) {
    const auto op = find_operator<UnaryOperator>(unary_names, node.attr("op"));
    Expression result =
        compound(node, op ? Expression::Kind::Unary : Expression::Kind::Not, {"operand"});
    result.unary = op.value_or(UnaryOperator::Plus);
    if (op) fold_literals(result);
    return result;
  }

  Expression binary(nb::handle node) {
    const auto op = find_operator<BinaryOperator>(binary_names, node.attr("op"));
    if (!op) return compound(node, Expression::Kind::MatrixProduct, {"left", "right"});
    Expression result = compound(node, Expression::Kind::Binary, {"left", "right"});
    result.binary = *op;
    fold_literals(result);
    return result;
  }

  Expression comparison(nb::handle node) {
    Expression result = compound(node, Expression::Kind::Compare, {"left"});
    for (const nb::handle op : node.attr("ops")) {
      const nb::object right = node.attr("comparators")[result.comparisons.size()];
      result.comparisons.push_back(
          find_operator<Comparison>(comparison_names, op).value_or(Comparison::Equal));
      result.operands.push_back(result.comparisons.back() >= Comparison::In ? sequence(right, true)
                                                                            : expression(right));
    }
    return result;
  }

  Expression call(nb::handle node) {
    Expression result = compound(node, Expression::Kind::Call, {"func", "args"});
    for (const nb::handle keyword : node.attr("keywords")) {
      if (keyword.attr("arg").is_none()) return unsupported(keyword, "keyword");
      result.keywords.push_back(text_of(keyword.attr("arg")));
      result.operands.push_back(expression(keyword.attr("value")));
    }
    return result;
  }

  std::shared_ptr<const Source> source_;
  int line_offset_;
  int depth_ = 0;
  std::vector<std::string>* nonlocals_ = nullptr; ///< Of the nested function being imported.
};

} // namespace

frontend::syntax::Function import_function(nb::handle definition,
                                           std::shared_ptr<const Source> source, int line_offset) {
  return Importer(std::move(source), line_offset).function(definition);
}

} // namespace ws::python
