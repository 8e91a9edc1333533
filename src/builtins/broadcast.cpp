#include "builtins/broadcast.h"

#include "builtins/overlap.h"
#include "builtins/subscripts.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

/// A view of `input` with the shape of `out`.
Array stretched(const Context& context, const Array& input, const Array& out) {
  if (input.extents.size() > out.extents.size())
    context.fail(concat(describe(input), " cannot be broadcast to ", describe(out)),
                 "Give the output at least as many axes as each input.");
  ir::Builder& b = context.b;
  const size_t missing = out.extents.size() - input.extents.size();
  Array view = input;
  view.extents = out.extents;
  view.strides.assign(missing, b.int64(0));
  for (size_t axis = 0; axis < input.extents.size(); ++axis) {
    ir::Value* extent = input.extents[axis];
    ir::Value* wanted = out.extents[missing + axis];
    ir::Value* matches = b.eq(extent, wanted);
    b.check(b.bit_or(matches, b.eq(extent, 1)), FaultKind::Broadcast, {extent, wanted});
    view.strides.push_back(b.select(matches, input.strides[axis], 0));
  }
  return view;
}

void for_each_index(const Context& context, const ir::Values& extents, Tuple& index,
                    const std::function<void()>& body) {
  if (index.elements.size() == extents.size()) return body();
  context.b.count(0, extents[index.elements.size()], [&](ir::Value* position) {
    index.elements.emplace_back(context.index(position));
    for_each_index(context, extents, index, body);
  });
}

} // namespace

void store_broadcast(const Context& context, const Array& out, const Arguments& inputs,
                     const Builtin::Expand& element) {
  Views views{out};
  for (const Value& input : inputs)
    if (const auto* array = input.as<Array>()) views.push_back(stretched(context, *array, out));

  const auto store_all = [&](const Views& ordered) {
    Tuple index;
    for_each_index(context, ordered[0].extents, index, [&] {
      Arguments sources = inputs;
      auto view = ordered.begin();
      for (Value& source : sources)
        if (source.as<Array>()) source = load_item(context, *++view, index);
      store_item(context, ordered[0], index, element(context, sources));
    });
    return ir::Values{};
  };
  ir::Builder& b = context.b;
  if (ir::Value* overlaps = may_overlap(b, views))
    b.branch(
        overlaps, [&] { return store_all(in_safe_order(b, views)); },
        [&] { return store_all(views); });
  else store_all(views);
}

} // namespace ws::builtins
