// A device function's own rule replaces the derivative of what it returns:
//
//   y = f(a, b)    =>    da, db = rule(a, b);  y = Slopes(f(a, b), a, da, b, db)

#include "frontend/function_lowering.h"
#include "support/text.h"

namespace ws::frontend {
namespace {

using builtins::Complex;
using builtins::Scalar;
using builtins::Tuple;

struct Dependence {
  Scalar input;
  Scalar slope;
};

/// Pairs each number within `argument` with the one in the same place within `slope`.
bool pair_up(const Value& argument, const Value& slope, std::vector<Dependence>& found) {
  if (slope.as<builtins::None>()) return true;
  if (argument.as<Scalar>() && slope.as<Scalar>()) {
    if (is_inexact(argument.as<Scalar>()->type.dtype))
      found.push_back({*argument.as<Scalar>(), *slope.as<Scalar>()});
    return true;
  }
  const auto* arguments = argument.as<Tuple>();
  const auto* slopes = slope.as<Tuple>();
  const auto pair_elements = [&](const Value& x, const Value& dx) { return pair_up(x, dx, found); };
  return arguments && slopes &&
         std::ranges::equal(arguments->elements, slopes->elements, pair_elements);
}

Value with_rule(const Context& context, const std::string& name, const Value& arguments,
                const Value& result, const Value& slopes) {
  const auto refuse = [&] {
    context.fail(concat("the derivative of ", name, " gives ", describe(slopes),
                        ", which does not fit its arguments and its result"),
                 "For each number that it returns, give a number or None for each argument.");
  };
  if (const auto* results = result.as<Tuple>()) {
    const auto* rows = slopes.as<Tuple>();
    if (!rows || rows->elements.size() != results->elements.size()) return refuse(), result;
    Tuple all{{}, results->named};
    for (size_t at = 0; at < rows->elements.size(); ++at)
      all.elements.push_back(
          with_rule(context, name, arguments, results->elements[at], rows->elements[at]));
    return all;
  }
  std::vector<Dependence> found;
  const auto* number = result.as<Scalar>();
  if (!number || !pair_up(arguments, slopes, found)) return refuse(), result;
  const DType dtype = number->type.dtype;
  if (!is_inexact(dtype)) return result;
  const auto pairs = [&]<typename Number>(const std::function<Number(const Scalar&)>& convert) {
    std::vector<Number> all;
    for (const auto& [input, slope] : found)
      all.insert(all.end(), {convert(input), convert(slope)});
    return all;
  };
  if (is_complex(dtype)) {
    const std::function convert = [&](const Scalar& z) { return context.as_complex(z, dtype); };
    return context.result(with_slopes(convert(*number), [&] { return pairs(convert); }),
                          number->type, false);
  }
  const std::function convert = [&](const Scalar& x) { return context.term(x, dtype); };
  return context.result(with_slopes(convert(*number), [&] { return pairs(convert); }).value(),
                        number->type, false);
}

} // namespace

Value FunctionLowering::apply_derivative_rule(const SourceFunction& callee,
                                              const std::vector<Value>& arguments,
                                              const Value& result) {
  // A rule may call its own function, for the value alone.
  if (!program_.rules_in_progress.insert(callee.tree.get()).second) return result;
  const std::unique_ptr<const syntax::Function, std::function<void(const syntax::Function*)>> done(
      callee.tree.get(),
      [this](const syntax::Function* tree) { program_.rules_in_progress.erase(tree); });
  const Value slopes =
      call_device_function(builtins::Static{callee.derivative_rule}, arguments, {});
  return with_rule(context_, callee.tree->name,
                   arguments.size() == 1 ? arguments[0] : Tuple{arguments}, result, slopes);
}

} // namespace ws::frontend
