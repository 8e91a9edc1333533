// The syntax tree of the Python that kernels are written in.
#pragma once

#include "frontend/captured.h"
#include "ir/errors.h"
#include "types/operators.h"

#include <set>

namespace ws::frontend::syntax {

/// Trees are walked by recursion, so their depth is bounded. A long `elif` chain counts too.
inline constexpr int max_nesting = 1000;

CompileError too_deeply_nested(Location location);

struct Function;

struct Expression {
  enum class Kind : uint8_t {
    Constant,      ///< `constant`. Unsupported syntax is an Unusable constant.
    Name,          ///< `name`
    Attribute,     ///< `operands[0].name`
    Subscript,     ///< `operands[0][operands[1]]`
    Tuple,         ///< `(operands...)`
    Slice,         ///< `operands[0]:operands[1]:operands[2]`
    Call,          ///< `operands[0](operands[1]...)`, the last of them named by `keywords`
    Unary,         ///< `unary operands[0]`
    Binary,        ///< `operands[0] binary operands[1]`
    MatrixProduct, ///< `operands[0] @ operands[1]`
    Compare,       ///< `operands[0] comparisons[0] operands[1] ...`
    Not,           ///< `not operands[0]`
    And,           ///< `operands[0] and operands[1] ...`
    Or,            ///< `operands[0] or operands[1] ...`
    Conditional,   ///< `operands[1] if operands[0] else operands[2]`
    Walrus,        ///< `operands[0] := operands[1]`
    Starred,       ///< `*operands[0]`
    Lambda,        ///< `function`, with its defaults as operands. A nested `def` assigns one.
  };

  Kind kind = Kind::Constant;
  Location location = {};
  std::vector<Expression> operands = {};
  std::string name = {};
  Captured constant = {};
  UnaryOperator unary = {};
  BinaryOperator binary = {};
  std::vector<Comparison> comparisons = {};
  std::vector<std::string> keywords = {};
  std::shared_ptr<const Function> function = {};
};

struct Statement {
  enum class Kind : uint8_t {
    Evaluate, ///< `value`. Also `pass` and unsupported statements, as constants.
    Assign,   ///< `targets[0] = targets[1] = ... = value`
    Update,   ///< `targets[0] binary= value`
    If,       ///< `if value: body else: otherwise`
    While,    ///< `while value: body else: otherwise`
    For,      ///< `for targets[0] in value: body else: otherwise`
    Break,
    Continue,
    Return, ///< `return value`
    Raise,  ///< `raise value`. An `assert` is an If around one.
  };

  Kind kind = Kind::Evaluate;
  Location location = {};
  Expression value = {};
  std::vector<Expression> targets = {};
  std::vector<Statement> body = {};
  std::vector<Statement> otherwise = {};
  BinaryOperator binary = {};
};

using Block = std::vector<Statement>;

struct Function {
  std::string name;
  Location location;
  std::vector<std::string> parameters;
  Block body;
  size_t positional = parameters.size(); ///< How many parameters may be given by position.
  bool has_rest = false; ///< The next one is `*rest`. Any after that are given by keyword.
  std::vector<std::string> defaulted = {};
  std::vector<std::string> nonlocals = {};
  std::vector<bool> is_constexpr = {}; ///< For each parameter; or empty, if none is.

  bool takes_constant(size_t at) const { return at < is_constexpr.size() && is_constexpr[at]; }
};

/// Every name that the statement assigns to, however deeply; with repeats.
void collect_assigned(const Statement& statement, std::vector<std::string>& names);

/// The names that a function, or one inside it, uses but does not own.
std::set<std::string> free_names(const Function& function);

/// The names that the functions directly inside it declare nonlocal.
std::set<std::string> assigned_by_closures(const Function& function);

} // namespace ws::frontend::syntax
