// `block.sum`, `warp.reduce` and their kin: reductions that bring their own storage, and give the
// result to every thread.

#include "builtins/arithmetic.h"
#include "builtins/builtin.h"
#include "builtins/collective_algorithms.h"
#include "builtins/collective_items.h"
#include "support/text.h"
#include "types/launch_shape.h"

namespace ws::builtins {
namespace {

ir::Value* storage_for(const Context& context, const ir::Values& item) {
  const ir::Allocation memory{ir::Allocation::Space::Shared, widest_bytes(item),
                              max_block_threads / warp_size * std::ssize(item)};
  return context.b.address(context.static_memory(memory));
}

Value reduce(const Context& context, bool spans_block, const Value& x, const Builtin::Expand& op) {
  const ir::Values parts = item_parts(context, x, x, "the item");
  const auto combine = [&](const ir::Values& left, const ir::Values& right) {
    return item_parts(context, x,
                      op(context, {item_from_parts(x, left), item_from_parts(x, right)}),
                      "the operator's result");
  };
  const Collective collective{context.b, combine,
                              spans_block ? storage_for(context, parts) : nullptr};
  return item_from_parts(x, collective.reduce_for_all(parts));
}

/// A sum of truths counts them, and one of short floats is kept in float32.
Value sum(const Context& context, bool spans_block, const Value& x) {
  const auto* number = x.as<Scalar>();
  if (number && number->type.dtype == DType::Bool)
    return sum(context, spans_block, context.cast(*number, {DType::Int32}));
  if (!number || !is_half(number->type.dtype)) return reduce(context, spans_block, x, add_items);
  return context.cast(
      *sum(context, spans_block, context.cast(*number, {DType::Float32})).as<Scalar>(),
      number->type);
}

template <ir::Opcode opcode> Value extremum(const Context& context, const Arguments& operands) {
  if (operands[0].as<Tuple>())
    return second_item_if(
        context, opcode == ir::Opcode::Min ? Comparison::Greater : Comparison::Less, operands);
  return extremum_of_two(context, opcode, context.scalar(operands[0], "the item"),
                         *operands[1].as<Scalar>(), context.rules.extrema_propagate_nan());
}

void add_group(BuiltinTable& table, const std::string& group) {
  const bool spans_block = group == "block";
  const std::string whose = concat(" of the whole ", group, "'s `x`, for each of its threads.");
  const auto with = [=](const Builtin::Expand& op) {
    return [=](const Context& context, const Arguments& given) {
      return reduce(context, spans_block, given[0], op);
    };
  };
  add_intrinsic(
      table, group + ".sum", {"x"},
      [=](const Context& context, const Arguments& given) {
        return sum(context, spans_block, given[0]);
      },
      "The sum" + whose);
  add_intrinsic(table, group + ".min", {"x"}, with(extremum<ir::Opcode::Min>), "The least" + whose);
  add_intrinsic(table, group + ".max", {"x"}, with(extremum<ir::Opcode::Max>),
                "The greatest" + whose);
  add_intrinsic(
      table, group + ".reduce", {"x", "op"},
      [=](const Context& context, const Arguments& given) {
        return reduce(context, spans_block, given[0],
                      [&](const Context&, const Arguments& operands) {
                        return context.call(given[1], operands);
                      });
      },
      "The combination by `op`" + whose);
}

} // namespace

void add_group_reductions(BuiltinTable& table) {
  add_group(table, "warp");
  add_group(table, "block");
}

} // namespace ws::builtins
