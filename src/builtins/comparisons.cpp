#include "builtins/comparisons.h"

#include "builtins/array_methods.h"
#include "builtins/builtin.h"
#include "builtins/composites.h"
#include "builtins/ranges.h"
#include "builtins/times.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using ir::Opcode;

constexpr ScalarType bool_type{DType::Bool};

Scalar combine(const Context& context, Opcode opcode, const Scalar& x, const Scalar& y) {
  return context.result(context.b.binary(opcode, x.value, y.value), bool_type,
                        x.is_constant && y.is_constant);
}

/// `opcode` is Eq, Lt or Le.
ir::Value* compare_integers(ir::Builder& b, Opcode opcode, ir::Value* x, ir::Value* y) {
  if (bits_of(x->type.dtype) <= bits_of(y->type.dtype) && y->range.fits(x->type.dtype))
    return b.binary(opcode, x, b.convert(y, x->type.dtype));
  if (x->range.fits(y->type.dtype)) return b.binary(opcode, b.convert(x, y->type.dtype), y);

  const std::optional<DType> common = common_integer(x->type.dtype, y->type.dtype);
  ir::Value* wide_x = b.convert(x, common.value_or(DType::UInt64));
  ir::Value* holds = b.binary(opcode, wide_x, b.convert(y, wide_x->type.dtype));
  if (common) return holds;
  // One is uint64, and the other is below it if negative.
  const bool x_is_signed = is_signed(x->type.dtype);
  return b.select(b.lt(x_is_signed ? x : y, 0), b.boolean(x_is_signed && opcode != Opcode::Eq),
                  holds);
}

Scalar compare_scalars(const Context& context, Opcode opcode, const Scalar& x, const Scalar& y) {
  const bool from_constants = x.is_constant && y.is_constant;
  if (!is_inexact(x.type.dtype) && !is_inexact(y.type.dtype))
    return context.result(compare_integers(context.b, opcode, x.value, y.value), bool_type,
                          from_constants);
  const DType dtype = Context::working_dtype(context.rules.unify(x.type, y.type), from_constants);
  if (is_complex(dtype)) {
    const Complex a = context.as_complex(x, dtype);
    return context.result(builtins::relate(opcode, a, context.as_complex(y, dtype)).value(),
                          bool_type, from_constants);
  }
  ir::Value* left = context.as(x, dtype);
  return context.result(context.b.binary(opcode, left, context.as(y, dtype)), bool_type,
                        from_constants);
}

Scalar relate(const Context& context, Opcode opcode, const Value& left, const Value& right);

/// As in NumPy, `int` and its kin equal the dtypes that they stand for.
Static comparable(const Context& context, const Value& value) {
  for (const char* name : {"bool", "int", "float", "complex"})
    if (*value.as<Static>() == Static{find_builtin("builtins", name)}) return context.dtype(value);
  return *value.as<Static>();
}

/// `maybe == other`, which is no error if either is None.
Scalar equals_if_present(const Context& context, const MaybeNone& maybe, const Value& other) {
  ir::Builder& b = context.b;
  return {b.select(maybe.is_present, relate(context, Opcode::Eq, maybe.value[0], other).value,
                   relate(context, Opcode::Eq, None{}, other).value),
          bool_type};
}

/// `opcode` is Eq, Lt or Le. Tuples are ordered as words in a dictionary.
Scalar relate(const Context& context, Opcode opcode, const Value& left, const Value& right) {
  if (left.as<MaybeNone>() || right.as<MaybeNone>()) {
    if (opcode != Opcode::Eq) {
      const Value first = context.present(left);
      return relate(context, opcode, first, context.present(right));
    }
    return left.as<MaybeNone>() ? equals_if_present(context, *left.as<MaybeNone>(), right)
                                : equals_if_present(context, *right.as<MaybeNone>(), left);
  }
  if (left.as<Tuple>() && right.as<Tuple>()) {
    const std::vector<Value>& xs = left.as<Tuple>()->elements;
    const std::vector<Value>& ys = right.as<Tuple>()->elements;
    Scalar rest = compare_scalars(context, opcode, context.python_int(std::ssize(xs)),
                                  context.python_int(std::ssize(ys)));
    for (size_t at = std::min(xs.size(), ys.size()); at-- > 0;) {
      rest = combine(context, Opcode::And, relate(context, Opcode::Eq, xs[at], ys[at]), rest);
      if (opcode != Opcode::Eq)
        rest = combine(context, Opcode::Or, relate(context, Opcode::Lt, xs[at], ys[at]), rest);
    }
    return rest;
  }
  if (opcode == Opcode::Eq && (left.as<None>() || right.as<None>()))
    return context.python_bool(left.as<None>() && right.as<None>());
  if (opcode == Opcode::Eq && left.as<Static>() && right.as<Static>())
    return context.python_bool(comparable(context, left) == comparable(context, right));
  if (is_time(left) || is_time(right)) return relate_times(context, opcode, left, right);
  if (opcode == Opcode::Eq && composite_of(left) && composite_of(right)) {
    if (composite_of(left) != composite_of(right)) return context.python_bool(false);
    return context.result(context.b.eq(left.as<Object>()->parts[0], right.as<Object>()->parts[0]),
                          bool_type, true);
  }
  const auto side = [&](const Value& value) {
    constexpr std::string_view role = "each side of a comparison";
    return opcode == Opcode::Eq ? context.number(value, role) : context.scalar(value, role);
  };
  const Scalar first = side(left);
  return compare_scalars(context, opcode, first, side(right));
}

Scalar differ(const Context& context, const Value& left, const Value& right) {
  const auto* x = left.as<Scalar>();
  const auto* y = right.as<Scalar>();
  if (!x || !y || !context.rules.has_float16_quirks() ||
      context.rules.unify(x->type, y->type).dtype != DType::Float16)
    return logical_not(context, relate(context, Opcode::Eq, left, right));
  const Scalar is_less = compare_scalars(context, Opcode::Lt, *x, *y);
  return combine(context, Opcode::Or, is_less, compare_scalars(context, Opcode::Lt, *y, *x));
}

Scalar identical(const Context& context, const Value& left, const Value& right) {
  const auto is_bool = [](const Value& value) {
    return value.as<Scalar>() && value.as<Scalar>()->type == bool_type;
  };
  const auto enumeration = [](const Value& value) {
    return value.as<Scalar>() ? value.as<Scalar>()->enumeration
           : is_time(value)   ? nullptr
                              : composite_of(value);
  };
  if (enumeration(left) && enumeration(right))
    return enumeration(left) == enumeration(right) ? relate(context, Opcode::Eq, left, right)
                                                   : context.python_bool(false);
  if (left.as<None>() || right.as<None>() || (left.as<Static>() && right.as<Static>()) ||
      (is_bool(left) && is_bool(right)))
    return relate(context, Opcode::Eq, left, right);
  context.fail(concat("`is` cannot compare ", describe(left), " with ", describe(right)),
               "Compare values with == or !=.");
}

Scalar in_range(const Context& context, const Scalar& item, const Range& range) {
  ir::Builder& b = context.b;
  const Scalar whole = context.cast(item, {DType::Int64});
  const ir::Term x(b, whole.value);
  const ir::Term step = x.with(range.step);
  const ir::Term start = x.with(range.start);
  const ir::Term stop = x.with(range.stop);
  const ir::Term is_between = where(step > 0, start <= x && x < stop, stop < x && x <= start);
  const ir::Term is_on_step =
      apply(Opcode::FloorMod, x, step) == apply(Opcode::FloorMod, start, step);
  return combine(context, Opcode::And, compare_scalars(context, Opcode::Eq, whole, item),
                 {(is_between && is_on_step).value(), bool_type});
}

Scalar contained(const Context& context, const Value& item, const Value& container) {
  if (const std::optional<Range> range = as_range(container))
    return in_range(context, context.scalar(item, "what `in` looks for in a range"), *range);
  const auto or_equals = [&](const Scalar& found, const Value& element) {
    return combine(context, Opcode::Or, found, compare(context, Comparison::Equal, item, element));
  };
  if (const auto* array = container.as<Array>())
    return fold_array(context, *array, context.python_bool(false), or_equals);
  const auto* tuple = container.as<Tuple>();
  if (!tuple)
    context.fail(
        concat("`in` needs a tuple, a range or an array on its right, not ", describe(container)),
        "Write the candidates as a tuple, or search in a loop.");
  Scalar found = context.python_bool(false);
  for (const Value& element : tuple->elements) found = or_equals(found, element);
  return found;
}

/// The result of an operand's own method, such as `__lt__`, found as Python finds it.
std::optional<Scalar> own_comparison(const Context& context, Comparison op, const Value& left,
                                     const Value& right) {
  constexpr std::array names{"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"};
  constexpr std::array mirrored{"__eq__", "__ne__", "__gt__", "__ge__", "__lt__", "__le__"};
  const auto at = static_cast<size_t>(op);
  std::optional<Value> result;
  if (op >= Comparison::In) result = context.call_method("__contains__", {right, left});
  if (at < names.size()) result = context.call_method(names.at(at), {left, right});
  if (at < names.size() && !result) result = context.call_method(mirrored.at(at), {right, left});
  if (!result) return std::nullopt;
  return op == Comparison::NotIn ? logical_not(context, *result) : truth(context, *result);
}

} // namespace

Scalar compare(const Context& context, Comparison op, const Value& left, const Value& right) {
  if (left.as<Tuple>() || right.as<Tuple>())
    if (const std::optional<Scalar> own = own_comparison(context, op, left, right)) return *own;
  switch (op) {
  case Comparison::Equal: return relate(context, Opcode::Eq, left, right);
  case Comparison::NotEqual: return differ(context, left, right);
  case Comparison::Less: return relate(context, Opcode::Lt, left, right);
  case Comparison::LessEqual: return relate(context, Opcode::Le, left, right);
  case Comparison::Greater: return relate(context, Opcode::Lt, right, left);
  case Comparison::GreaterEqual: return relate(context, Opcode::Le, right, left);
  case Comparison::Is: return identical(context, left, right);
  case Comparison::IsNot: return logical_not(context, identical(context, left, right));
  case Comparison::In: return contained(context, left, right);
  default: return logical_not(context, contained(context, left, right));
  }
}

Scalar compare_as_numpy(const Context& context, Comparison op, const Scalar& x, const Scalar& y) {
  switch (op) {
  case Comparison::Equal: return compare_scalars(context, Opcode::Eq, x, y);
  case Comparison::Less: return compare_scalars(context, Opcode::Lt, x, y);
  case Comparison::LessEqual: return compare_scalars(context, Opcode::Le, x, y);
  case Comparison::Greater: return compare_scalars(context, Opcode::Lt, y, x);
  case Comparison::GreaterEqual: return compare_scalars(context, Opcode::Le, y, x);
  default: return logical_not(context, compare_scalars(context, Opcode::Eq, x, y));
  }
}

Scalar truth(const Context& context, const Value& value) {
  if (value.as<None>()) return context.python_bool(false);
  if (const auto* maybe = value.as<MaybeNone>())
    return combine(context, Opcode::And, {maybe->is_present, bool_type},
                   truth(context, maybe->value[0]));
  if (const auto* tuple = value.as<Tuple>()) {
    for (const char* method : {"__bool__", "__len__"})
      if (const std::optional<Value> own = context.call_method(method, {value}))
        return truth(context, *own);
    return context.python_bool(!tuple->elements.empty());
  }
  return context.cast(context.number(value, "a condition"), bool_type);
}

Scalar logical_not(const Context& context, const Value& value) {
  return combine(context, Opcode::Xor, truth(context, value), context.python_bool(true));
}

} // namespace ws::builtins
