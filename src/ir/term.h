// Lets a numerical formula be written as one: `where(x < 0, -x, sqrt(x + 1))` emits those ops.
#pragma once

#include "ir/builder.h"

#include <cmath>
#include <limits>

namespace ws::ir {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A scalar value, with the builder that extends it.
class Term {
public:
  Term(Builder& builder, Value* value) : builder_(&builder), value_(value) {}

  Builder& builder() const { return *builder_; }
  Value* value() const { return value_; }
  DType dtype() const { return value_->type.dtype; }

  Term with(Value* value) const { return {*builder_, value}; }
  /// A constant of this term's type.
  Term constant(double number) const {
    return with(is_float(dtype()) ? builder_->real(dtype(), number)
                                  : builder_->constant(dtype(), static_cast<Int128>(number)));
  }
  Term to(DType dtype) const { return with(builder_->convert(value_, dtype)); }
  Term bitcast(DType dtype) const { return with(builder_->bitcast(value_, dtype)); }
  Term bits() const { return bitcast(unsigned_of(dtype())); }

private:
  Builder* builder_;
  Value* value_;
};

/// A term, or a number that takes the type of the term beside it.
class TermOrNumber {
public:
  // NOLINTBEGIN(google-explicit-constructor)
  TermOrNumber(Term term) : term_(term) {}
  TermOrNumber(double number) : number_(number) {}
  // NOLINTEND(google-explicit-constructor)

  Term beside(const TermOrNumber& other) const {
    return term_ ? *term_ : other.term_.value().constant(number_); // NOLINT(*-optional-access)
  }

private:
  std::optional<Term> term_;
  double number_ = 0;
};

inline Term apply(Opcode opcode, TermOrNumber x, TermOrNumber y) {
  const Term left = x.beside(y);
  return left.with(left.builder().binary(opcode, left.value(), y.beside(x).value()));
}

inline Term operator+(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Add, x, y); }
inline Term operator-(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Sub, x, y); }
inline Term operator*(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Mul, x, y); }
inline Term operator/(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Div, x, y); }
inline Term operator&(TermOrNumber x, TermOrNumber y) { return apply(Opcode::And, x, y); }
inline Term operator|(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Or, x, y); }
inline Term operator^(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Xor, x, y); }
inline Term operator<<(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Shl, x, y); }
inline Term operator>>(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Shr, x, y); }
inline Term operator<(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Lt, x, y); }
inline Term operator<=(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Le, x, y); }
inline Term operator>(TermOrNumber x, TermOrNumber y) { return y < x; }
inline Term operator>=(TermOrNumber x, TermOrNumber y) { return y <= x; }
inline Term operator==(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Eq, x, y); }
inline Term operator!=(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Ne, x, y); }
inline Term operator-(Term x) { return x.with(x.builder().negate(x.value())); }
inline Term operator!(Term x) { return x.with(x.builder().bit_not(x.value())); }
inline Term operator&&(Term x, Term y) { return x & y; }
inline Term operator||(Term x, Term y) { return x | y; }

/// These ignore one NaN.
inline Term min(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Min, x, y); }
inline Term max(TermOrNumber x, TermOrNumber y) { return apply(Opcode::Max, x, y); }

inline Term where(Term condition, TermOrNumber yes, TermOrNumber no) {
  Value* chosen = yes.beside(no).value();
  return condition.with(
      condition.builder().select(condition.value(), chosen, no.beside(yes).value()));
}

/// `usual`, except where the rare `condition` holds. Only then is `special()` computed.
inline Term unless(Term condition, const std::function<Term()>& special, Term usual) {
  return usual.with(usual.builder().branch(
      condition.value(), [&] { return Values{special().value()}; },
      [&] { return Values{usual.value()}; }, Hint::Unlikely)[0]);
}

/// `x`, whose derivative is the sum of each input's times its slope. `pairs` gives those in turn,
/// and is called only if a derivative is wanted.
inline Term with_slopes(Term x, const std::function<std::vector<Term>()>& pairs) {
  if (!x.builder().function().is_for_derivative) return x;
  Values operands{x.value()};
  for (const Term each : pairs()) operands.push_back(each.value());
  return x.with(x.builder().emit(Opcode::Slopes, x.dtype(), std::move(operands)));
}

inline Term call(MathFunction function, Term x) {
  return x.with(x.builder().math(function, {x.value()}));
}
inline Term call(MathFunction function, TermOrNumber x, TermOrNumber y) {
  const Term left = x.beside(y);
  return left.with(left.builder().math(function, {left.value(), y.beside(x).value()}));
}

inline Term abs(Term x) { return call(MathFunction::Fabs, x); }
inline Term sqrt(Term x) { return call(MathFunction::Sqrt, x); }
inline Term exp(Term x) { return call(MathFunction::Exp, x); }
inline Term log(Term x) { return call(MathFunction::Log, x); }
inline Term sin(Term x) { return call(MathFunction::Sin, x); }
inline Term cos(Term x) { return call(MathFunction::Cos, x); }
inline Term hypot(Term x, Term y) { return call(MathFunction::Hypot, x, y); }
inline Term atan2(Term y, Term x) { return call(MathFunction::Atan2, y, x); }
inline Term with_sign(TermOrNumber size, Term sign) {
  return call(MathFunction::Copysign, size, sign);
}
inline Term fma(Term x, Term y, TermOrNumber z) {
  return x.with(
      x.builder().emit(Opcode::Fma, x.dtype(), {x.value(), y.value(), z.beside(x).value()}));
}

inline Term is_nan(Term x) { return x != x; } // NOLINT(misc-redundant-expression)
inline Term is_infinite(Term x) { return abs(x) == infinity; }
inline Term is_finite(Term x) { return abs(x) < infinity; }
inline Term has_sign_bit(Term x) { return (x.bits() >> (bits_of(x.dtype()) - 1)) != 0; }

/// A float dtype's least normal number, and its greatest power of two.
inline double min_normal(DType dtype) { return std::ldexp(1.0, 1 - max_exponent_of(dtype)); }
inline double max_power_of_two(DType dtype) { return std::ldexp(1.0, max_exponent_of(dtype)); }

} // namespace ws::ir
