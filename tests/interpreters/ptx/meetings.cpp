#include "interpreters/ptx/meetings.h"

namespace interpreter::ptx {
namespace {

using Kind = Meeting::Kind;

u64 value_of(Warp& warp, const Operand& operand, u32 lane) {
  return warp[operand.parts[0]][lane] ^ bit_at(0, operand.is_negated);
}

/// One warp call, made by the lanes of `members`.
struct WarpCall {
  /// Its value, and the predicate that some forms also give.
  using Result = std::pair<u64, bool>;

  u64 operand(size_t at, u32 lane) const {
    return value_of(warp, meetings[lane]->operands[at], lane);
  }

  template <typename Test> u64 members_where(const Test& test) const {
    u64 found = 0;
    for_each_lane(members, [&](u32 lane) { found |= bit_at(lane, test(operand(1, lane))); });
    return found;
  }

  Result shuffle(Kind kind, u32 own_lane) const {
    const i64 lane = own_lane;
    const auto amount = static_cast<i64>(operand(2, own_lane) & 31);
    const auto clamp = static_cast<i64>(operand(3, own_lane) & 31);
    const auto segment = static_cast<i64>(operand(3, own_lane) >> 8 & 31);
    const i64 limit = (lane & segment) | (clamp & ~segment);
    i64 source = (lane & segment) | (amount & ~segment);
    if (kind == Kind::ShuffleUp) source = lane - amount;
    if (kind == Kind::ShuffleDown) source = lane + amount;
    if (kind == Kind::ShuffleButterfly) source = lane ^ amount;
    const bool is_in_range = kind == Kind::ShuffleUp ? source >= limit : source <= limit;
    const auto from = static_cast<u32>(is_in_range ? source : lane);
    return {has_bit(members, from) ? operand(1, from) : junk, is_in_range};
  }

  Result result(u32 lane) const {
    const Meeting& call = *meetings[lane];
    const auto ballot = [&] { return members_where([](u64 x) { return has_bit(x, 0); }); };
    const auto equals = [&] {
      return members_where([&](u64 x) { return low_bits(x ^ operand(1, lane), call.bits) == 0; });
    };
    u64 sum = 0;
    switch (call.kind) {
    case Kind::VoteAll: return {ballot() == members, false};
    case Kind::VoteAny: return {ballot() != 0, false};
    case Kind::VoteUniform: return {ballot() == 0 || ballot() == members, false};
    case Kind::Ballot: return {ballot(), false};
    case Kind::MatchAny: return {equals(), false};
    case Kind::MatchAll: return {equals() == members ? members : 0, equals() == members};
    case Kind::ReduceSum:
      for_each_lane(members, [&](u32 other) { sum += operand(1, other); });
      return {sum, false};
    default: return shuffle(call.kind, lane);
    }
  }

  void finish() const {
    std::array<Result, warp_size> results;
    for_each_lane(members, [&](u32 lane) { results[lane] = result(lane); });
    for_each_lane(members, [&](u32 lane) {
      const std::vector<Register>& parts = meetings[lane]->operands[0].parts;
      warp.set(parts[0], lane, results[lane].first);
      if (parts.size() > 1) warp.set(parts[1], lane, results[lane].second ? 1 : 0);
    });
  }

  Warp& warp;
  const Meetings& meetings;
  u32 members;
};

} // namespace

u32 finish_warp_calls(Warp& warp, const Meetings& meetings, u32 waiting, u32 alive) {
  const auto named_by = [&](u32 lane) {
    return static_cast<u32>(value_of(warp, meetings[lane]->operands.back(), lane));
  };
  u32 finished = 0;
  for_each_lane(waiting, [&](u32 lane) {
    if (has_bit(finished, lane)) return;
    const Meeting& call = *meetings[lane];
    const u32 named = named_by(lane);
    if (!has_bit(named, lane)) refuse("a lane is not in the mask of its own warp call");
    const u32 members = named & alive;
    bool have_met = (members & ~(waiting & ~finished)) == 0;
    for_each_lane(have_met ? members : 0, [&](u32 other) {
      have_met &= meetings[other]->kind == call.kind && meetings[other]->bits == call.bits &&
                  named_by(other) == named;
    });
    if (!have_met) return;
    if (call.kind != Kind::SyncWarp) WarpCall{warp, meetings, members}.finish();
    finished |= members;
  });
  return finished;
}

void BarrierTally::add(Warp& warp, const Meetings& meetings, u32 lanes) {
  for_each_lane(lanes, [&](u32 lane) {
    const Meeting& barrier = *meetings[lane];
    const bool reduces = barrier.kind != Kind::Barrier;
    const u64 own_number = value_of(warp, barrier.operands[reduces ? 1 : 0], lane);
    if (!kind) kind = barrier.kind, number = own_number;
    if (kind != barrier.kind || number != own_number)
      refuse("threads wait at barriers of different kinds or numbers");
    if (barrier.is_aligned && &barrier != meetings[std::countr_zero(lanes)])
      refuse("the lanes of a warp wait at different aligned barriers");
    ++threads;
    if (reduces) holding += value_of(warp, barrier.operands.back(), lane) & 1;
  });
}

void BarrierTally::give_results(Warp& warp, const Meetings& meetings, u32 lanes) const {
  if (kind == Kind::Barrier) return;
  const u64 result = kind == Kind::CountingBarrier ? holding
                     : kind == Kind::AllBarrier    ? bit_at(0, holding == threads)
                                                   : bit_at(0, holding > 0);
  for_each_lane(lanes,
                [&](u32 lane) { warp.set(meetings[lane]->operands[0].parts[0], lane, result); });
}

} // namespace interpreter::ptx
