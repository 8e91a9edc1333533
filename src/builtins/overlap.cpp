#include "builtins/overlap.h"

#include "builtins/attributes.h"
#include "ir/term.h"

namespace ws::builtins {
namespace {

using ir::Opcode;
using ir::Term;

ir::Value* root_of(ir::Value* pointer) {
  while (const ir::Op* step = defined_by(pointer, Opcode::Offset)) pointer = step->operands[0];
  return pointer;
}

/// In bytes from its root.
Term start_of(ir::Builder& b, const Array& view) {
  Term bytes(b, b.int64(0));
  for (const ir::Op* step = defined_by(view.data, Opcode::Offset); step;
       step = defined_by(step->operands[0], Opcode::Offset))
    bytes = bytes + bytes.with(step->operands[1]);
  return bytes;
}

/// The positions of the sources that may share elements with the target.
std::vector<size_t> rivals_in(const Views& views) {
  std::vector<size_t> found;
  for (size_t at = 1; at < views.size(); ++at)
    if (root_of(views[at].data) == root_of(views[0].data) &&
        views[at].parts() != views[0].parts() &&
        views[at].element().bytes() == views[0].element().bytes())
      found.push_back(at);
  return found;
}

struct Span {
  Term low;
  Term high;
};

Span span_of(Term start, const ir::Values& extents, const ir::Values& strides) {
  Span span{start, start};
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    const Term reach = start.with(strides[axis]) * (start.with(extents[axis]) - 1);
    span = {span.low + min(reach, 0), span.high + max(reach, 0)};
  }
  return span;
}

Term spans_meet(ir::Builder& b, const Array& x, const Array& y) {
  const Span first = span_of(start_of(b, x), x.extents, x.strides);
  const Span second = span_of(start_of(b, y), y.extents, y.strides);
  return first.low <= second.high && second.low <= first.high && Term(b, element_count(b, x)) > 0;
}

void reverse_if(ir::Builder& b, Views& views, size_t axis, ir::Value* condition) {
  for (Array& view : views) {
    ir::Value*& stride = view.strides[axis];
    view.data =
        b.offset(view.data, b.select(condition, b.mul(stride, b.sub(view.extents[axis], 1)), 0));
    stride = b.select(condition, b.negate(stride), stride);
  }
}

/// Makes row-major order go up through the memory of the first.
Views ascending(ir::Builder& b, Views views) {
  const size_t rank = views[0].extents.size();
  for (size_t axis = 0; axis < rank; ++axis)
    reverse_if(b, views, axis, b.lt(views[0].strides[axis], 0));
  for (size_t end = rank; end > 1; --end)
    for (size_t axis = 0; axis + 1 < end; ++axis) {
      ir::Value* swaps = b.lt(views[0].strides[axis], views[0].strides[axis + 1]);
      for (Array& view : views)
        for (ir::Values* all : {&view.extents, &view.strides}) {
          ir::Value* outer = (*all)[axis];
          (*all)[axis] = b.select(swaps, (*all)[axis + 1], outer);
          (*all)[axis + 1] = b.select(swaps, outer, (*all)[axis + 1]);
        }
    }
  return views;
}

/// Whether an element of `sorted`, which is ascending, starts at this place.
Term holds(const Array& sorted, Term place) {
  Term rest = place - start_of(place.builder(), sorted);
  const Term is_after_start = rest >= 0;
  for (size_t axis = 0; axis < sorted.extents.size(); ++axis) {
    const Term stride = rest.with(sorted.strides[axis]);
    rest = rest -
           stride * min(apply(Opcode::FloorDiv, rest, stride), rest.with(sorted.extents[axis]) - 1);
  }
  return is_after_start && rest == 0;
}

/// Whether any element of the source is overwritten by another.
ir::Value* loses_an_element(ir::Builder& b, const Array& target, const Array& source) {
  const Array sorted = ascending(b, {source})[0];
  const auto test_next = [&](ir::Op& loop, const ir::Values& count) {
    b.exit_if(b.le(element_count(b, target), count[0]), loop, {b.boolean(false)});
    Term rest(b, count[0]);
    Term to = start_of(b, target);
    Term from = start_of(b, source);
    for (size_t axis = 0; axis < target.extents.size(); ++axis) {
      const Term extent = rest.with(target.extents[axis]);
      const Term index = apply(Opcode::FloorMod, rest, extent);
      to = to + index * rest.with(target.strides[axis]);
      from = from + index * rest.with(source.strides[axis]);
      rest = apply(Opcode::FloorDiv, rest, extent);
    }
    b.exit_if((to != from && holds(sorted, to)).value(), loop, {b.boolean(true)});
    return ir::Values{b.add(count[0], 1)};
  };
  return b.loop({b.int64(0)}, test_next, ir::Hint::KeepRolled)[0];
}

} // namespace

ir::Value* may_overlap(ir::Builder& b, const Views& views) {
  ir::Value* any = nullptr;
  for (const size_t at : rivals_in(views))
    any = b.bit_or(any ? any : b.boolean(false), spans_meet(b, views[0], views[at]).value());
  return any;
}

Views in_safe_order(ir::Builder& b, Views views) {
  const std::vector<size_t> rivals = rivals_in(views);
  views = ascending(b, std::move(views));
  const Array target = views[0];
  Term can_ascend(b, b.boolean(true));
  Term can_descend = can_ascend;
  for (const size_t at : rivals) {
    const Array& source = views[at];
    ir::Values drift;
    for (size_t axis = 0; axis < target.strides.size(); ++axis)
      drift.push_back(b.sub(source.strides[axis], target.strides[axis]));
    // How far ahead of its target each element of the source lies.
    const Span lead = span_of(start_of(b, source) - start_of(b, target), target.extents, drift);
    const Term meets = spans_meet(b, target, source);
    const Term is_harmless =
        !meets.with(b.branch((meets && lead.low < 0 && lead.high > 0).value(),
                             [&] { return ir::Values{loses_an_element(b, target, source)}; },
                             [&] { return ir::Values{meets.value()}; })[0]);
    can_ascend = can_ascend && (is_harmless || lead.low >= 0);
    can_descend = can_descend && (is_harmless || lead.high <= 0);
  }
  b.check((can_ascend || can_descend).value(), FaultKind::Overlap);
  for (size_t axis = 0; axis < target.extents.size(); ++axis)
    reverse_if(b, views, axis, (!can_ascend).value());
  return views;
}

} // namespace ws::builtins
