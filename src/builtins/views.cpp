#include "builtins/views.h"

#include "builtins/subscripts.h"
#include "ir/term.h"
#include "support/text.h"
#include "types/argument_type.h"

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

Term bound_or(const Context& context, const Value& bound, Term if_absent,
              const std::function<Term(Term)>& if_present) {
  if (bound.as<None>()) return if_absent;
  const auto* maybe = bound.as<MaybeNone>();
  const Term given = if_present(slice_bound(context, maybe ? maybe->value[0] : bound));
  return maybe ? where(given.with(maybe->is_present), given, if_absent) : given;
}

/// Python's `slice.indices`, with a count in place of the stop.
Span span_of(const Context& context, const Slice& slice, Term length) {
  const Value& given_step = slice.bounds[2];
  if (constant_integer(given_step) == 0)
    context.fail("the step of a slice cannot be zero", "Use a positive or a negative step.");
  const Term step = bound_or(context, given_step, length.constant(1), std::identity{});
  context.b.check((step != 0).value(), FaultKind::ZeroStep);

  const Term descends = step < 0;
  const Term low = where(descends, -1, length.constant(0));
  const Term high = length + low;
  const auto position = [&](const Value& bound, Term if_absent) {
    return bound_or(context, bound, if_absent,
                    [&](Term at) { return min(max(where(at < 0, at + length, at), low), high); });
  };
  const Term first = position(slice.bounds[0], where(descends, high, low));
  const Term stop = position(slice.bounds[1], where(descends, low, high));
  const Term distance = max(where(descends, first - stop, stop - first), 0);
  const Term pace = where(descends, -step, step);
  return {first, apply(ir::Opcode::FloorDiv, distance + pace - 1, pace), step};
}

/// Whether an entry of an index leaves an axis, or adds one.
bool gives_axis(const Value& entry) {
  return entry.as<Slice>() || entry.as<None>() || entry.as_static<Ellipsis>();
}

/// The entries of `index`, with whole slices in place of its ellipsis, or else at its end.
Arguments completed(const Context& context, const Array& array, const Value& index) {
  Arguments entries = elements_of(index);
  const auto is_ellipsis = [](const Value& entry) {
    return entry.as_static<Ellipsis>() != nullptr;
  };
  auto gap = std::ranges::find_if(entries, is_ellipsis);
  if (gap != entries.end()) gap = entries.erase(gap);
  const auto used =
      std::ranges::count_if(entries, [](const Value& entry) { return !entry.as<None>(); });
  if (used > std::ssize(array.extents))
    context.fail(concat(describe(array), " takes at most ",
                        counted(array.extents.size(), "index", "indices"), ", not ", used),
                 "Give an integer or a slice for each axis.");
  entries.insert(gap, array.extents.size() - used, Slice{Arguments(3)});
  return entries;
}

} // namespace

bool selects_view(const Array& array, const Value& index) {
  const std::vector<Value> indices = elements_of(index);
  return indices.size() < array.extents.size() || std::ranges::any_of(indices, gives_axis);
}

Array view_of(const Context& context, const Array& array, const Value& index) {
  ir::Builder& b = context.b;
  Array view = array;
  view.extents = view.strides = {};
  size_t axis = 0;
  for (const Value& entry : completed(context, array, index)) {
    ir::Value* extent = entry.as<None>() ? b.int64(1) : array.extents[axis];
    ir::Value* stride = entry.as<None>() ? b.int64(0) : array.strides[axis++];
    const auto* slice = entry.as<Slice>();
    if (!slice && !entry.as<None>()) {
      view.data =
          b.offset(view.data,
                   b.mul(checked_position(context, entry, extent, FaultKind::ArrayIndex), stride));
      continue;
    }
    if (slice && !std::ranges::all_of(slice->bounds, &Value::as<None>)) {
      const Span span = span_of(context, *slice, {b, extent});
      view.data = b.offset(view.data, b.mul(span.first.value(), stride));
      extent = b.assume(span.count.value(), 0, extent->range.high);
      stride = b.mul(stride, span.step.value());
    }
    view.extents.push_back(extent);
    view.strides.push_back(stride);
  }
  if (!view.name.ends_with("[...]")) view.name += "[...]";
  return view;
}

ir::Values row_major_strides(ir::Builder& b, ElementType element, const ir::Values& extents) {
  ir::Values strides(extents.size());
  ir::Value* stride = b.int64(element.bytes());
  for (size_t axis = extents.size(); axis-- > 0; stride = b.mul(stride, extents[axis]))
    strides[axis] = stride;
  return strides;
}

Array row_major_array(ir::Builder& b, ElementType element, ir::Value* data,
                      const std::vector<int64_t>& shape) {
  Array array{element.dtype, false, data, {}, {}, element.composite};
  for (const int64_t extent : shape) array.extents.push_back(b.int64(extent));
  array.strides = row_major_strides(b, element, array.extents);
  return array;
}

Array transposed(Array array) {
  std::ranges::reverse(array.extents);
  std::ranges::reverse(array.strides);
  return array;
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
  if (is_imaginary && !is_complex(array.dtype)) {
    const int64_t bytes = size_of(array.dtype);
    array.data = b.address(std::make_shared<const ir::Allocation>(
        ir::Allocation{ir::Allocation::Space::Constant, bytes, 1, false, std::string(bytes, 0)}));
    array.strides.assign(array.strides.size(), b.int64(0));
    array.writable = false;
    return array;
  }
  array.is_word_aligned = true;
  array.dtype = component_of(array.dtype);
  if (is_imaginary) array.data = b.offset(array.data, size_of(array.dtype));
  return array;
}

} // namespace ws::builtins
