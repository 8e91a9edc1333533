#include "builtins/collective_algorithms.h"

#include "ir/warps.h"

#include <algorithm>

namespace ws::builtins {
namespace {

using ir::ShuffleMode;
using ir::Value;
using ir::Values;
using Item = Collective::Item;

class Steps {
public:
  explicit Steps(const Collective& collective)
      : collective_(collective), b_(collective.b),
        thread_(b_.convert(ir::linear_thread(b_), DType::Int64)),
        lane_(b_.floor_mod(thread_, warp_size)), warp_(b_.floor_div(thread_, warp_size)) {}

  Item reduce(Item x, Value* valid) {
    Value* threads = b_.convert(ir::block_threads(b_), DType::Int64);
    if (valid && collective_.storage) threads = b_.min(threads, b_.max(valid, 0));
    x = reduce_warp(std::move(x), threads, collective_.storage ? nullptr : valid);
    if (!collective_.storage) return x;
    publish(x, 0);
    return b_.branch(
        b_.eq(warp_, 0), [&] { return total_of_warps(x, warps_of(threads)); }, [&] { return x; });
  }

  Item reduce_for_all(Item x) {
    Value* threads = b_.convert(ir::block_threads(b_), DType::Int64);
    x = reduce_warp(std::move(x), threads, nullptr);
    if (!collective_.storage) return shuffle(ShuffleMode::Index, x, 0);
    publish(x, 0);
    x = total_of_warps(x, warps_of(threads));
    b_.append(ir::Opcode::Barrier);
    return x;
  }

  Item scan(Item x, const Item& initial) {
    for (int distance = 1; distance < warp_size; distance *= 2)
      x = combine_if(b_.le(distance, lane_), shuffle(ShuffleMode::Up, x, distance), x, x);

    Item before_warp = x;
    if (collective_.storage) {
      publish(x, warp_size - 1);
      Value* is_later = b_.lt(0, warp_);
      before_warp =
          b_.branch(is_later, [&] { return total_of_warps(x, warp_); }, [&] { return x; });
      x = combine_if(is_later, before_warp, x, x);
    }
    if (initial.empty()) return x;
    Item before = shuffle(ShuffleMode::Up, x, 1);
    for (size_t at = 0; at < x.size(); ++at)
      before[at] = b_.select(b_.eq(lane_, 0), before_warp[at], before[at]);
    return combine_if(b_.lt(0, collective_.storage ? thread_ : lane_), initial, before, initial);
  }

private:
  Value* warps_of(Value* threads) {
    return b_.floor_div(b_.add(threads, warp_size - 1), warp_size);
  }

  /// Only the block's first `threads` count, and only the warp's first `valid` if that is given.
  Item reduce_warp(Item x, Value* threads, Value* valid) {
    Value* lanes = b_.min(b_.sub(threads, b_.mul(warp_, warp_size)), warp_size);
    if (valid) lanes = b_.min(lanes, valid);
    // In a whole warp, what the upper lanes wrongly take in never reaches lane 0.
    Value* is_whole = b_.eq(lanes, warp_size);
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const Item above = shuffle(ShuffleMode::Down, x, distance);
      x = combine_if(b_.bit_or(is_whole, b_.lt(b_.add(lane_, distance), lanes)), x, above, x);
    }
    return x;
  }

  Item shuffle(ShuffleMode mode, Item x, int distance) {
    for (Value*& part : x) {
      Value* words = ir::whole_words(b_, part);
      const Values operands{b_.uint32(-1), words, b_.constant(DType::Int32, distance)};
      part =
          b_.convert(b_.emit(ir::Opcode::Shuffle, words->type, operands, ir::Attributes::of(mode)),
                     part->type.dtype);
    }
    return x;
  }

  /// A branch, since the operator may be a device function that must not see invalid items.
  Item combine_if(Value* condition, const Item& left, const Item& right, const Item& otherwise) {
    return b_.branch(
        condition, [&] { return collective_.combine(left, right); }, [&] { return otherwise; });
  }

  ir::Access slot(Value* warp, const Item& like, size_t part, Value* value = nullptr) {
    Value* offset = b_.mul(b_.add(b_.mul(warp, like.size()), part), widest_bytes(like));
    return {.pointer = b_.offset(collective_.storage, offset),
            .lane = b_.uint32(0),
            .value = value,
            .name = Collective::storage_name};
  }

  /// Makes each warp's `x`, as it is in one lane, visible to the block.
  void publish(const Item& x, int from_lane) {
    b_.when(b_.eq(lane_, from_lane), [&] {
      for (size_t at = 0; at < x.size(); ++at) b_.store(slot(warp_, x, at, x[at]));
    });
    b_.append(ir::Opcode::Barrier);
    b_.append(ir::Opcode::ClaimStorage, {slot(warp_, x, 0).pointer},
              {.imm = 1, .symbol = Collective::storage_name});
  }

  Item published(Value* warp, Item like) {
    for (size_t at = 0; at < like.size(); ++at)
      like[at] = b_.load(like[at]->type, slot(warp, like, at));
    return like;
  }

  Item total_of_warps(const Item& like, Value* count) {
    const auto add_warp = [&](ir::Op& loop, Values state) {
      Value* warp = state.back();
      state.pop_back();
      b_.exit_if(b_.le(count, warp), loop, state);
      state = collective_.combine(state, published(warp, like));
      state.push_back(b_.add(warp, 1));
      return state;
    };
    Values first = published(b_.int64(0), like);
    first.push_back(b_.int64(1));
    return b_.loop(std::move(first), add_warp);
  }

  const Collective& collective_;
  ir::Builder& b_;
  Value* thread_;
  Value* lane_;
  Value* warp_;
};

} // namespace

int64_t widest_bytes(const ir::Values& parts) {
  int64_t widest = 1;
  for (const ir::Value* part : parts) widest = std::max<int64_t>(widest, part->type.bytes());
  return widest;
}

Item Collective::reduce(Item x, Value* valid) const {
  return Steps(*this).reduce(std::move(x), valid);
}

Item Collective::reduce_for_all(Item x) const { return Steps(*this).reduce_for_all(std::move(x)); }

Item Collective::scan(Item x, const Item& initial) const {
  return Steps(*this).scan(std::move(x), initial);
}

} // namespace ws::builtins
