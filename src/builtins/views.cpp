#include "builtins/views.h"

#include "builtins/subscripts.h"
#include "ir/term.h"
#include "types/argument_type.h"
#include "types/text.h"

#include <algorithm>

namespace ws::builtins {
namespace {

using ir::Term;

struct Span {
  Term first;
  Term count;
  Term step;
};

/// Clamped to where it still means the same, so that nothing below can overflow.
Term slice_bound(const Context& context, const Value& bound) {
  const Scalar& given = context.integer(bound, "a bound of a slice");
  const auto limit = static_cast<double>(2 * max_array_size);
  Term number(context.b, given.value);
  if (given.type.dtype == DType::UInt64) number = min(number, limit);
  return max(min(number.to(DType::Int64), limit), -limit);
}

/// Python's `slice.indices`, with a count in place of the stop.
Span span_of(const Context& context, const Slice& slice, Term length) {
  const Value& given_step = slice.bounds[2];
  if (constant_integer(given_step) == 0)
    context.fail("the step of a slice cannot be zero", "Use a positive or a negative step.");
  const Term step = given_step.as<None>() ? length.constant(1) : slice_bound(context, given_step);
  context.b.check((step != 0).value(), ir::FaultKind::ZeroStep);

  const Term descends = step < 0;
  const Term low = where(descends, -1, length.constant(0));
  const Term high = length + low;
  const auto position = [&](const Value& bound, Term if_absent) {
    if (bound.as<None>()) return if_absent;
    const Term at = slice_bound(context, bound);
    return min(max(where(at < 0, at + length, at), low), high);
  };
  const Term first = position(slice.bounds[0], where(descends, high, low));
  const Term stop = position(slice.bounds[1], where(descends, low, high));
  const Term distance = max(where(descends, first - stop, stop - first), 0);
  const Term pace = where(descends, -step, step);
  return {first, apply(ir::Opcode::FloorDiv, distance + pace - 1, pace), step};
}

} // namespace

bool selects_view(const Array& array, const Value& index) {
  const std::vector<Value> indices = elements_of(index);
  if (indices.size() != array.extents.size()) return indices.size() < array.extents.size();
  return std::ranges::any_of(indices, [](const Value& entry) { return entry.as<Slice>(); });
}

Array view_of(const Context& context, const Array& array, const Value& index) {
  ir::Builder& b = context.b;
  const std::vector<Value> indices = elements_of(index);
  Array view{array.dtype, array.writable, array.data, {}, {}};
  for (size_t axis = 0; axis < array.extents.size(); ++axis) {
    ir::Value* extent = array.extents[axis];
    ir::Value* stride = array.strides[axis];
    if (axis < indices.size() && !indices[axis].as<Slice>()) {
      ir::Value* at = checked_position(context, indices[axis], extent, ir::FaultKind::ArrayIndex);
      view.data = b.offset(view.data, b.mul(at, stride));
      continue;
    }
    if (axis < indices.size()) {
      const Span span = span_of(context, *indices[axis].as<Slice>(), {b, extent});
      view.data = b.offset(view.data, b.mul(span.first.value(), stride));
      extent = b.assume(span.count.value(), 0, extent->range.high);
      stride = b.mul(stride, span.step.value());
    }
    view.extents.push_back(extent);
    view.strides.push_back(stride);
  }
  return view;
}

std::vector<int64_t> positions_in(const Context& context, const Slice& slice, int64_t length) {
  const Span span = span_of(context, slice, {context.b, context.b.int64(length)});
  std::vector<int64_t> positions;
  for (Int128 at = 0; at < span.count.value()->integer(); ++at)
    positions.push_back(
        static_cast<int64_t>(span.first.value()->integer() + at * span.step.value()->integer()));
  return positions;
}

Array complex_part(ir::Builder& b, Array array, bool is_imaginary) {
  array.dtype = component_of(array.dtype);
  if (is_imaginary) array.data = b.offset(array.data, size_of(array.dtype));
  return array;
}

} // namespace ws::builtins
