// `fp16`. Each function converts its arguments to float16.

#include "builtins/math/real_functions.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using enum ir::MathFunction;
using ir::Term;

constexpr ScalarType float16{DType::Float16};

Term half(const Context& context, const Value& argument) {
  return context.term(context.scalar(argument, "the argument of an fp16 function"), float16.dtype);
}

Scalar typed(Term term) { return {term.value(), {term.dtype()}}; }

void add_unary(BuiltinTable& table, std::string_view name, std::string_view formula,
               const std::function<Term(Term)>& apply) {
  const auto expand = [apply](const Context& context, const Arguments& arguments) {
    return typed(apply(half(context, arguments[0])));
  };
  add_intrinsic(table, concat("fp16.", name), {"a"}, expand, concat("`", formula, "` in float16."));
}

void add_binary(BuiltinTable& table, std::string_view name, std::string_view formula,
                Term (*apply)(Term, Term)) {
  const auto expand = [apply](const Context& context, const Arguments& arguments) {
    const Term first = half(context, arguments[0]);
    return typed(apply(first, half(context, arguments[1])));
  };
  add_intrinsic(table, concat("fp16.", name), {"a", "b"}, expand,
                concat("`", formula, "` in float16."));
}

Value multiply_add(const Context& context, const Arguments& arguments) {
  return fused_multiply_add(context, float16, arguments);
}

} // namespace

void add_fp16(BuiltinTable& table) {
  add_binary(table, "hadd", "a + b", [](Term a, Term b) { return a + b; });
  add_binary(table, "hsub", "a - b", [](Term a, Term b) { return a - b; });
  add_binary(table, "hmul", "a * b", [](Term a, Term b) { return a * b; });
  add_binary(table, "hdiv", "a / b", [](Term a, Term b) { return a / b; });
  add_intrinsic(table, "fp16.hfma", {"a", "b", "c"}, multiply_add,
                "`a * b + c` in float16, rounded once.");
  add_binary(table, "heq", "a == b", [](Term a, Term b) { return a == b; });
  add_binary(table, "hne", "a < b or a > b", [](Term a, Term b) { return a < b || a > b; });
  add_binary(table, "hlt", "a < b", [](Term a, Term b) { return a < b; });
  add_binary(table, "hle", "a <= b", [](Term a, Term b) { return a <= b; });
  add_binary(table, "hgt", "a > b", [](Term a, Term b) { return a > b; });
  add_binary(table, "hge", "a >= b", [](Term a, Term b) { return a >= b; });
  add_binary(table, "hmax", "a if a > b else b", [](Term a, Term b) { return where(a > b, a, b); });
  add_binary(table, "hmin", "a if a < b else b", [](Term a, Term b) { return where(a < b, a, b); });

  add_unary(table, "hneg", "-a", [](Term a) { return -a; });
  add_unary(table, "habs", "abs(a)", [](Term a) { return abs(a); });
  add_unary(table, "hrcp", "1 / a", [](Term a) { return 1 / a; });
  add_unary(table, "hrint", "round(a)", [](Term a) { return call(Rint, a); });
  for (const ir::MathFunction function :
       {Floor, Ceil, Trunc, Sqrt, Rsqrt, Exp, Exp2, Exp10, Log, Log2, Log10, Sin, Cos}) {
    const std::string_view name = info(function).name;
    add_unary(table, concat("h", name), concat(name, "(a)"),
              [function](Term a) { return call(function, a); });
  }
}

} // namespace ws::builtins
