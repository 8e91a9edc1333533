#include "builtins/times.h"

#include "builtins/composites.h"
#include "ir/term.h"
#include "support/text.h"

#include <algorithm>

namespace ws::builtins {
namespace {

using ir::Term;
using Kind = Composite::Kind;

constexpr double not_a_time = -0x1p63;

struct Unit {
  std::string_view name;
  int parts; ///< How many of the next unit make one. A month is no fixed number of weeks.
};

constexpr auto units = std::to_array<Unit>({{"Y", 12},
                                            {"M", 0},
                                            {"W", 7},
                                            {"D", 24},
                                            {"h", 60},
                                            {"m", 60},
                                            {"s", 1000},
                                            {"ms", 1000},
                                            {"us", 1000},
                                            {"ns", 1000},
                                            {"ps", 1000},
                                            {"fs", 1000},
                                            {"as", 0}});

const Unit* find_unit(std::string_view name) { return std::ranges::find(units, name, &Unit::name); }

bool is_of(const Value& value, Kind kind) {
  return is_time(value) && composite_of(value)->kind == kind;
}

std::string finer_unit(const Value& left, const Value& right) {
  const std::string& x = composite_of(left)->unit;
  const std::string& y = composite_of(right)->unit;
  return x.empty() || (!y.empty() && find_unit(x) < find_unit(y)) ? y : x;
}

Term own_ticks(const Context& context, const Value& time) {
  return {context.b, time.as<Object>()->parts[0]};
}

Term ticks_in(const Context& context, const Value& time, const std::string& unit) {
  const Term ticks = own_ticks(context, time);
  const std::string& own = composite_of(time)->unit;
  if (own.empty() || own == unit) return ticks;
  Int128 factor = unit.empty() || find_unit(unit) < find_unit(own) ? 0 : 1;
  for (const Unit* step = find_unit(own); factor != 0 && step < find_unit(unit); ++step)
    factor *= step->parts;
  if (factor == 0 || !holds(DType::Int64, factor))
    context.fail(concat("a kernel cannot convert ", describe(time), " to the unit '", unit, "'"),
                 "Convert both to one unit on the host, with .astype().");
  return where(ticks == not_a_time, ticks, ticks.with(context.b.mul(ticks.value(), factor)));
}

Value time_value(Kind kind, const std::string& unit, Term is_missing, Term ticks) {
  return wrap_number(*time_type(kind, unit),
                     {where(is_missing, not_a_time, ticks).value(), {DType::Int64}});
}

std::optional<Value> scaled(const Context& context, BinaryOperator op, const Value& duration,
                            const Scalar& number) {
  const bool divides = op == BinaryOperator::Divide || op == BinaryOperator::FloorDivide;
  if (!divides && op != BinaryOperator::Multiply) return std::nullopt;
  const Term ticks = own_ticks(context, duration);
  const std::string& unit = composite_of(duration)->unit;
  if (is_inexact(number.type.dtype)) {
    const Term x = context.term(number, DType::Float64);
    const Term exact = divides ? ticks.to(DType::Float64) / x : ticks.to(DType::Float64) * x;
    return time_value(Kind::Duration, unit, ticks == not_a_time || !is_finite(exact),
                      exact.to(DType::Int64));
  }
  const Term x = context.term(number, DType::Int64);
  if (!divides) return time_value(Kind::Duration, unit, ticks == not_a_time, ticks * x);
  // NumPy rounds towards zero here, even for //.
  const Term size = apply(ir::Opcode::FloorDiv, max(ticks, -ticks), max(x, -x));
  return time_value(Kind::Duration, unit, ticks == not_a_time || x == 0,
                    where((ticks ^ x) < 0, -size, size));
}

std::optional<Value> combined(const Context& context, BinaryOperator op, const Value& left,
                              const Value& right) {
  const std::string unit = finer_unit(left, right);
  const Term x = ticks_in(context, left, unit);
  const Term y = ticks_in(context, right, unit);
  const Term is_missing = x == not_a_time || y == not_a_time;
  const bool from_date = is_of(left, Kind::Date);
  const int dates = (from_date ? 1 : 0) + (is_of(right, Kind::Date) ? 1 : 0);
  const Kind kind = dates == 1 ? Kind::Date : Kind::Duration;
  if (op == BinaryOperator::Add && dates < 2) return time_value(kind, unit, is_missing, x + y);
  if (op == BinaryOperator::Subtract && (from_date || dates == 0))
    return time_value(kind, unit, is_missing, x - y);
  if (dates > 0) return std::nullopt;
  if (op == BinaryOperator::Modulo)
    return time_value(kind, unit, is_missing || y == 0, apply(ir::Opcode::FloorMod, x, y));
  if (op == BinaryOperator::FloorDivide)
    return Scalar{where(is_missing, 0, apply(ir::Opcode::FloorDiv, x, y)).value(), {DType::Int64}};
  if (op != BinaryOperator::Divide) return std::nullopt;
  return Scalar{
      where(is_missing, ir::not_a_number, x.to(DType::Float64) / y.to(DType::Float64)).value(),
      {DType::Float64}};
}

} // namespace

bool is_time(const Value& value) { return composite_of(value) && composite_of(value)->is_time(); }

Value make_time(const Context& context, const Composite& type, const Arguments& arguments) {
  const auto* unit = arguments.size() == 2 ? arguments[1].as_static<std::string>() : nullptr;
  if (unit ? find_unit(*unit) == units.end() : arguments.size() != 1)
    context.fail(concat(type.name, " takes an integer, and a unit"),
                 "Write it as in np.timedelta64(3, 'D').");
  return wrap_number(unit ? *time_type(type.kind, *unit) : type,
                     context.cast(context.integer(arguments[0], "a time"), {DType::Int64}));
}

ir::Value* ticks_as(const Context& context, const Value& time, const Composite& type) {
  if (!is_of(time, type.kind))
    context.fail(concat("cannot use ", describe(time), " as a ", type.name),
                 "Use a time of that kind.");
  return ticks_in(context, time, type.unit).value();
}

Value time_arithmetic(const Context& context, BinaryOperator op, const Value& left,
                      const Value& right) {
  std::optional<Value> result;
  if (is_time(left) && is_time(right)) result = combined(context, op, left, right);
  else if (is_of(left, Kind::Duration) && right.as<Scalar>())
    result = scaled(context, op, left, *right.as<Scalar>());
  else if (is_of(right, Kind::Duration) && left.as<Scalar>() && op == BinaryOperator::Multiply)
    result = scaled(context, op, right, *left.as<Scalar>());
  if (!result)
    context.fail(
        concat(symbol_of(op), " is not defined for ", describe(left), " and ", describe(right)),
        "Make a duration of a number with np.timedelta64(n, unit).");
  return *result;
}

Scalar relate_times(const Context& context, ir::Opcode opcode, const Value& left,
                    const Value& right) {
  if (!is_time(left) || !is_of(right, composite_of(left)->kind))
    context.fail(concat("cannot compare ", describe(left), " with ", describe(right)),
                 "Compare dates with dates, and durations with durations.");
  const Term x = ticks_in(context, left, finer_unit(left, right));
  const Term y = ticks_in(context, right, finer_unit(left, right));
  return {(x != not_a_time && y != not_a_time && apply(opcode, x, y)).value(), {DType::Bool}};
}

Value negate_duration(const Context& context, const Value& duration, bool only_if_negative) {
  if (!is_of(duration, Kind::Duration))
    context.fail("a date has no sign", "Subtract two dates first.");
  // NaT is its own negation.
  const Term ticks = own_ticks(context, duration);
  return wrap_number(*composite_of(duration),
                     {(only_if_negative ? max(ticks, -ticks) : -ticks).value(), {DType::Int64}});
}

} // namespace ws::builtins
