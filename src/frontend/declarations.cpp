#include "frontend/declarations.h"

#include "builtins/composites.h"
#include "support/text.h"

namespace ws::frontend {
namespace {

using builtins::Scalar;
using builtins::Tuple;
using Kind = ArgumentType::Kind;

/// Any number of conversions of one grade is better than one of the next.
constexpr int64_t widening = 1;
constexpr int64_t change_of_kind = widening << 12;
constexpr int64_t lossy = change_of_kind << 12;
constexpr int64_t impossible = lossy << 12;

int64_t cost_of(DType from, DType to, bool is_launch) {
  if (from == to) return 0;
  if (is_inexact(from) && !is_inexact(to) && is_launch) return impossible;
  if (is_complex(from) && !is_complex(to)) return impossible;
  const DType part = component_of(to);
  // As in NumPy, float64 counts as holding any integer.
  const bool is_safe = is_inexact(from)
                           ? is_inexact(to) && bits_of(component_of(from)) <= bits_of(part)
                       : is_inexact(to) ? part == DType::Float64 || bits_of(from) < digits_of(part)
                                        : common_integer(from, to) == to;
  if (!is_safe) return lossy;
  return info(from).kind == info(to).kind ? widening : change_of_kind;
}

int64_t cost_of(const Value& value, const ArgumentType& type, bool is_launch);

int64_t cost_of(const std::vector<Value>& values, const Signature& types, bool is_launch) {
  if (values.size() != types.size()) return impossible;
  int64_t total = 0;
  for (size_t at = 0; at < values.size(); ++at) total += cost_of(values[at], types[at], is_launch);
  return total;
}

int64_t cost_of(const Value& value, const ArgumentType& type, bool is_launch) {
  if (type.kind == Kind::Constant) return 0;
  if (const auto* tuple = value.as<Tuple>(); tuple && type.kind == Kind::Tuple)
    return cost_of(tuple->elements, type.elements, is_launch);
  if (const auto* number = value.as<Scalar>();
      number && type.kind == Kind::Scalar && !type.composite)
    return cost_of(number->type.dtype, type.dtype, is_launch);
  const auto* array = value.as<builtins::Array>();
  const bool fits =
      type.kind == Kind::Array
          ? array && array->element() == type.element() && array->extents.size() == type.rank
      : type.kind == Kind::Scalar ? type.composite && type.composite == composite_of(value)
                                  : type.kind == Kind::None && value.as<builtins::None>();
  return fits ? 0 : impossible;
}

Value converted(const Context& context, Value value, const ArgumentType& type) {
  if (type.kind == Kind::Constant) return value;
  if (const auto* number = value.as<Scalar>()) return context.cast(*number, {type.dtype});
  if (auto* tuple = std::get_if<Tuple>(&value))
    for (size_t at = 0; at < type.elements.size(); ++at)
      tuple->elements[at] = converted(context, tuple->elements[at], type.elements[at]);
  return value;
}

std::string text_of(const ArgumentType& type) {
  if (type.kind == Kind::Tuple) return tuple_text(type.elements, text_of);
  if (type.kind == Kind::Array)
    return concat("a ", int{type.rank}, "-d ", type.element().name(), " array");
  if (type.kind == Kind::Constant) return "a constant";
  return type.kind == Kind::None ? "None" : type.element().name();
}

} // namespace

const Declaration* apply_declaration(const Context& context, const SourceFunction& function,
                                     std::vector<Value>& arguments, bool is_launch) {
  if (function.declarations.empty()) return nullptr;
  const Declaration* best = nullptr;
  int64_t least = impossible;
  for (const Declaration& candidate : function.declarations) {
    if (const int64_t cost = cost_of(arguments, candidate.parameters, is_launch); cost < least) {
      least = cost;
      best = &candidate;
    }
  }
  const auto parameters_text = [](const Declaration& declaration) {
    return tuple_text(declaration.parameters, text_of);
  };
  if (!best)
    context.fail(concat(function.tree->name, " has no signature for ",
                        tuple_text(arguments, builtins::describe)),
                 concat("It takes ", comma_separated(function.declarations, parameters_text), "."));
  for (size_t at = 0; at < arguments.size(); ++at)
    arguments[at] = converted(context, arguments[at], best->parameters[at]);
  return best;
}

Value declared_result(const Context& context, const Value& value, const ArgumentType& type) {
  if (cost_of(value, type, false) >= impossible)
    context.fail(
        concat("this returns ", describe(value), ", but the signature says ", text_of(type)),
        "Change one of them.");
  return converted(context, value, type);
}

} // namespace ws::frontend
