#include "builtins/broadcast.h"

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
  Arguments sources = inputs;
  for (Value& source : sources)
    if (const auto* array = source.as<Array>()) source = stretched(context, *array, out);

  Tuple index;
  for_each_index(context, out.extents, index, [&] {
    for (Value& source : sources)
      if (source.as<Array>()) source = load_item(context, source, index);
    store_item(context, out, index, element(context, sources));
  });
}

} // namespace ws::builtins
