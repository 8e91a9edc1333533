// What the lanes of a warp do together: shuffles, votes and matches.

#include "ir/warps.h"
#include "builtins/builtin.h"
#include "builtins/comparisons.h"

namespace ws::builtins {
namespace {

using ir::Opcode;
using ir::ShuffleMode;

enum class Vote : uint8_t { All, Any, Equal, Ballot };

constexpr ScalarType bool_type{DType::Bool};
constexpr ScalarType int32_type{DType::Int32};

ir::Value* member_mask(const Context& context, const Value& mask) {
  return context.as(context.integer(mask, "the mask"), DType::UInt32);
}

ir::Value* as_int32(const Context& context, const Value& value, std::string_view role) {
  return context.as(context.integer(value, role), DType::Int32);
}

template <typename Mode> Mode constant_mode(const Context& context, const Value& mode) {
  const Int128 number = constant_integer(mode).value_or(-1);
  if (number < 0 || number > 3)
    context.fail("the mode must be the constant 0, 1, 2 or 3", "Write it as a literal.");
  return static_cast<Mode>(number);
}

Scalar emit_shuffle(const Context& context, ShuffleMode mode, const Value& mask, const Value& value,
                    ir::Value* lane) {
  ir::Value* members = member_mask(context, mask);
  const Scalar& scalar = context.scalar(value, "the value to shuffle");
  ir::Value* words = ir::whole_words(context.b, context.as(scalar, scalar.type.dtype));
  ir::Value* result = context.b.emit(Opcode::Shuffle, words->type, {members, words, lane},
                                     ir::Attributes::of(mode));
  return context.result(result, context.rules.shuffled(scalar.type), false);
}

template <ShuffleMode mode> Value shuffle(const Context& context, const Arguments& arguments) {
  return emit_shuffle(context, mode, arguments[0], arguments[1],
                      as_int32(context, arguments[2], "the lane"));
}

/// PTX's `shfl.sync` in full. Its last operand cuts the warp into segments, and bounds each.
Value segmented_shuffle(const Context& context, const Arguments& arguments) {
  ir::Builder& b = context.b;
  const auto mode = constant_mode<ShuffleMode>(context, arguments[1]);
  ir::Value* amount = b.bit_and(as_int32(context, arguments[3], "the lane"), warp_size - 1);
  ir::Value* control = as_int32(context, arguments[4], "the clamp");
  ir::Value* lane = ir::lane_in_warp(b);
  ir::Value* segment_bits = b.bit_and(b.shr(control, 8), warp_size - 1);
  const auto in_own_segment = [&](ir::Value* position) {
    ir::Value* start = b.bit_and(lane, segment_bits);
    return b.bit_or(start, b.bit_and(position, b.bit_xor(segment_bits, warp_size - 1)));
  };
  ir::Value* bound = in_own_segment(control);
  constexpr std::array steps{Opcode::Sub, Opcode::Add, Opcode::Xor};
  ir::Value* source = mode == ShuffleMode::Index
                          ? in_own_segment(amount)
                          : b.binary(steps.at(static_cast<size_t>(mode) - 1), lane, amount);
  ir::Value* in_range = mode == ShuffleMode::Up ? b.le(bound, source) : b.le(source, bound);
  return Tuple{{emit_shuffle(context, ShuffleMode::Index, arguments[0], arguments[2],
                             b.select(in_range, source, lane)),
                Scalar{in_range, bool_type}}};
}

ir::Value* ballot(const Context& context, const Value& mask, const Scalar& predicate) {
  return context.b.emit(Opcode::Ballot, DType::UInt32,
                        {member_mask(context, mask), predicate.value});
}

Scalar emit_vote(const Context& context, Vote vote, const Value& mask, const Value& predicate) {
  ir::Builder& b = context.b;
  const auto holds_nowhere = [&](const Scalar& test) {
    return b.eq(ballot(context, mask, test), 0);
  };
  const Scalar holds = truth(context, predicate);
  if (vote == Vote::Ballot) return context.result(ballot(context, mask, holds), int32_type, false);
  if (vote == Vote::Any) return {b.bit_not(holds_nowhere(holds)), bool_type};
  ir::Value* everywhere = holds_nowhere(logical_not(context, holds));
  return {vote == Vote::All ? everywhere : b.bit_or(everywhere, holds_nowhere(holds)), bool_type};
}

template <Vote kind> Value vote(const Context& context, const Arguments& arguments) {
  return emit_vote(context, kind, arguments[0], arguments[1]);
}

Value vote_by_mode(const Context& context, const Arguments& arguments) {
  const auto kind = constant_mode<Vote>(context, arguments[1]);
  const Scalar result = emit_vote(context, kind, arguments[0], arguments[2]);
  if (kind == Vote::Ballot) return Tuple{{result, context.python_bool(false)}};
  return Tuple{{context.cast(context.python_int(0), int32_type), result}};
}

ir::Value* matching_lanes(const Context& context, const Arguments& arguments) {
  ir::Value* members = member_mask(context, arguments[0]);
  const Scalar& value = context.scalar(arguments[1], "the value to match");
  ir::Value* bits =
      context.b.reinterpret(ir::whole_words(context.b, context.as(value, value.type.dtype)));
  return context.b.emit(Opcode::Match, DType::UInt32, {members, bits});
}

Value match_any(const Context& context, const Arguments& arguments) {
  return context.result(matching_lanes(context, arguments), int32_type, false);
}

Value match_all(const Context& context, const Arguments& arguments) {
  ir::Builder& b = context.b;
  ir::Value* matching = matching_lanes(context, arguments);
  ir::Value* all_match = b.eq(matching, ballot(context, arguments[0], context.python_bool(true)));
  return Tuple{{context.result(b.select(all_match, matching, 0), int32_type, false),
                Scalar{all_match, bool_type}}};
}

Value syncwarp(const Context& context, const Arguments& arguments) {
  context.b.append(Opcode::SyncWarp,
                   {arguments.empty() ? context.b.uint32(-1) : member_mask(context, arguments[0])});
  return None{};
}

Value activemask(const Context& context, const Arguments& /*arguments*/) {
  return Scalar{context.b.emit(Opcode::ActiveMask, DType::UInt32), {DType::UInt32}};
}

Value lanemask_lt(const Context& context, const Arguments& /*arguments*/) {
  ir::Builder& b = context.b;
  return Scalar{b.sub(b.shl(1, b.convert(ir::lane_in_warp(b), DType::UInt32)), 1), {DType::UInt32}};
}

} // namespace

void add_warps(BuiltinTable& table) {
  add_intrinsic(table, "syncwarp", {"mask"}, syncwarp,
                "Waits for the lanes of `mask`, by default all, and orders their memory accesses.",
                Builtin::Form::Optional);
  add_intrinsic(
      table, "activemask", {}, activemask,
      "The lanes that make this call together, as uint32. They may be fewer than took the branch.");
  add_intrinsic(table, "lanemask_lt", {}, lanemask_lt, "The lanes below the caller's, as uint32.");

  add_intrinsic(table, "shfl_sync", {"mask", "value", "src_lane"}, shuffle<ShuffleMode::Index>,
                "`value` as lane `src_lane % 32` of the warp has it.");
  add_intrinsic(
      table, "shfl_up_sync", {"mask", "value", "delta"}, shuffle<ShuffleMode::Up>,
      "`value` as the lane `delta % 32` below has it; the caller's own if there is none.");
  add_intrinsic(
      table, "shfl_down_sync", {"mask", "value", "delta"}, shuffle<ShuffleMode::Down>,
      "`value` as the lane `delta % 32` above has it; the caller's own if there is none.");
  add_intrinsic(table, "shfl_xor_sync", {"mask", "value", "lane_mask"}, shuffle<ShuffleMode::Xor>,
                "`value` as lane `(laneid ^ lane_mask) % 32` has it.");
  add_intrinsic(table, "shfl_sync_intrinsic", {"mask", "mode", "value", "delta", "clamp"},
                segmented_shuffle,
                "PTX's `shfl.sync`, as `(value, in_range)`. The constant `mode` is 0 for index, 1 "
                "up, 2 down or 3 xor.");

  add_intrinsic(table, "all_sync", {"mask", "predicate"}, vote<Vote::All>,
                "Whether `predicate` holds in every lane of `mask`.");
  add_intrinsic(table, "any_sync", {"mask", "predicate"}, vote<Vote::Any>,
                "Whether `predicate` holds in some lane of `mask`.");
  add_intrinsic(table, "eq_sync", {"mask", "predicate"}, vote<Vote::Equal>,
                "Whether `predicate` is the same in every lane of `mask`.");
  add_intrinsic(table, "ballot_sync", {"mask", "predicate"}, vote<Vote::Ballot>,
                "The lanes of `mask` in which `predicate` holds, as a signed int32.");
  add_intrinsic(table, "vote_sync_intrinsic", {"mask", "mode", "predicate"}, vote_by_mode,
                "A vote, as `(ballot, truth)`. The constant `mode` is 0 for all, 1 any, 2 equal or "
                "3 ballot.");

  add_intrinsic(table, "match_any_sync", {"mask", "value"}, match_any,
                "The lanes of `mask` whose `value` has the same bits as the caller's, as int32.");
  add_intrinsic(
      table, "match_all_sync", {"mask", "value"}, match_all,
      "`(mask, True)` if `value` has the same bits in every lane of `mask`, else `(0, False)`.");
}

} // namespace ws::builtins
