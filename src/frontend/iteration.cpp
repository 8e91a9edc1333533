#include "frontend/iteration.h"

#include "builtins/arithmetic.h"
#include "builtins/attributes.h"
#include "builtins/subscripts.h"
#include "support/text.h"

namespace ws::frontend {

using builtins::Scalar;
using builtins::Tuple;

namespace {

constexpr int64_t max_unrolled_rounds = 1024;

builtins::Range from_zero(const Context& context, ir::Value* length) {
  return {context.b.int64(0), length, context.b.int64(1), context.rules.index(DType::Int64)};
}

builtins::Range range_of(const Context& context, const Value& iterable) {
  if (const std::optional<builtins::Range> range = as_range(iterable)) return *range;
  if (const auto* tuple = iterable.as<Tuple>())
    return from_zero(context, context.b.int64(std::ssize(tuple->elements)));
  if (const auto* array = iterable.as<builtins::Array>())
    return from_zero(context, array_length(context, *array).value);
  if (const auto* object = iterable.as<builtins::Object>(); object && object->type->length)
    return from_zero(context, object->type->length(context.b, object->parts));
  context.fail(concat("a kernel cannot loop over ", describe(iterable)),
               "Loop over a range, an array or a tuple.");
}

} // namespace

Iteration::Iteration(const Context& context, const Value& iterable)
    : context_(context), range_(range_of(context, iterable)) {
  if (const auto* tuple = iterable.as<Tuple>()) unrolled_count_ = std::ssize(tuple->elements);
  if (!as_range(iterable))
    element_ = [&context, iterable](const Scalar& at) { return load_item(context, iterable, at); };
}

Iteration::Iteration(const Context& context, ir::Value* length, Element element,
                     std::optional<int64_t> unrolled_count)
    : context_(context), range_(from_zero(context, length)), element_(std::move(element)),
      unrolled_count_(unrolled_count) {}

Iteration Iteration::enumerated(const Iteration& inner, const Scalar& first) {
  const auto element = [inner, first](const Scalar& at) {
    return Tuple{{binary(inner.context_, BinaryOperator::Add, first, at), inner.element_at(at)}};
  };
  return {inner.context_, inner.length(), element, inner.unrolled_count_};
}

Iteration Iteration::zipped(const std::vector<Iteration>& all) {
  ir::Value* length = all[0].length();
  std::optional<int64_t> count;
  for (const Iteration& inner : all) {
    length = inner.context_.b.min(length, inner.length());
    if (inner.unrolled_count_ && (!count || inner.unrolled_count_ < count))
      count = inner.unrolled_count_;
  }
  const auto element = [all](const Scalar& at) {
    Tuple elements;
    for (const Iteration& inner : all) elements.elements.push_back(inner.element_at(at));
    return elements;
  };
  return {all[0].context_, length, element, count};
}

Iteration Iteration::reversed(const Iteration& inner) {
  ir::Value* length = inner.length();
  const auto element = [inner, length](const Scalar& at) {
    ir::Builder& b = inner.context_.b;
    return inner.element_at(
        inner.context_.index(b.sub(b.sub(length, 1), at.value), at.is_constant));
  };
  return {inner.context_, length, element, inner.unrolled_count_};
}

Iteration Iteration::unrolled(Iteration inner) {
  const ir::Value* length = inner.length();
  if (!length->is_constant())
    inner.context_.fail("unroll() needs a number of rounds that is known when compiling",
                        "Make the bounds literals, global constants or constexpr parameters.");
  if (length->integer() > max_unrolled_rounds)
    inner.context_.fail(concat("unroll() would write out ", to_string(length->integer()),
                               " rounds; the limit is ", max_unrolled_rounds),
                        "Unroll a short inner loop, within a plain outer one.");
  inner.unrolled_count_ = static_cast<int64_t>(length->integer());
  return inner;
}

ir::Values Iteration::initial_state() const {
  return {range_.start, context_.b.ne(range_.step, 0)};
}

Scalar Iteration::has_element(const ir::Values& state) const {
  ir::Builder& b = context_.b;
  ir::Value* up = ascends();
  ir::Value* is_below = b.lt(state[0], range_.stop);
  return {b.bit_and(b.select(up, is_below, b.lt(range_.stop, state[0])), state[1]), {DType::Bool}};
}

ir::Value* Iteration::counter(const ir::Values& state) const {
  ir::Builder& b = context_.b;
  ir::Value* up = ascends();
  ir::Value* low =
      b.select(up, range_.start, b.add(b.min(range_.stop, max_of(DType::Int64) - 1), 1));
  ir::Value* high =
      b.select(up, b.sub(b.max(range_.stop, min_of(DType::Int64) + 1), 1), range_.start);
  return b.assume(state[0], low, high);
}

Value Iteration::element(const ir::Values& state) const {
  const Scalar current = context_.result(counter(state), range_.type, false);
  return element_ ? element_(current) : current;
}

ir::Values Iteration::next_state(const ir::Values& state) const {
  ir::Builder& b = context_.b;
  ir::Value* current = counter(state);
  // The counter's range nearly always folds this test away.
  ir::Value* up = ascends();
  ir::Value* fits_above = b.le(current, b.sub(max_of(DType::Int64), range_.step));
  ir::Value* fits =
      b.select(up, fits_above, b.le(b.sub(min_of(DType::Int64), range_.step), current));
  return {b.add(current, range_.step), fits};
}

Scalar Iteration::has_element_at(int64_t position) const {
  return context_.result(context_.b.lt(position, length()), {DType::Bool}, true);
}

Value Iteration::element_at(const Scalar& position) const {
  if (element_) return element_(position);
  ir::Builder& b = context_.b;
  return context_.result(b.add(range_.start, b.mul(position.value, range_.step)), range_.type,
                         position.is_constant);
}

} // namespace ws::frontend
