#include "derive/saved_values.h"

#include "analysis/loops.h"

namespace ws::derive {

using namespace ir;

namespace {

/// Short loops, one within another, get room for all the rounds that they can have, up to this.
constexpr int64_t max_short_rounds = 256;

} // namespace

SavedValues::SavedValues(const Function& kernel, const ReversePlan& plan) : plan_(plan) {
  const int64_t outermost = add(kernel.root().body(), nullptr, 1);
  fixed_bytes += outermost;
}

/// Returns the bytes that the short loops in the region take.
int64_t SavedValues::add(const Region& region, const Op* outer, int64_t short_rounds) {
  int64_t total = 0;
  for (const Op* op : region.ops) {
    if (!plan_.has_work(*op)) continue;
    if (op->opcode != Opcode::Loop) {
      for (const Region* arm : op->regions) total += add(*arm, outer, short_rounds);
      continue;
    }
    if (plan_.is_replayed(*op)) {
      const int64_t bytes = add(op->body(), nullptr, 1);
      fixed_bytes += bytes;
      continue;
    }
    const int64_t rounds =
        std::max<int64_t>(analysis::max_trips(*op).value_or(max_short_rounds + 1), 1);
    const bool is_short = rounds * short_rounds <= max_short_rounds;
    Loop loop{plan_.saved_in(op->body()), is_short ? std::optional(rounds) : std::nullopt};
    int64_t bytes = add(op->body(), op, is_short ? rounds * short_rounds : 1);
    for (const Value* value : loop.values) bytes += value->type.bytes();
    if (bytes == 0) continue;
    if (is_short) total += bytes * rounds;
    else open_loops.push_back({op->location, bytes});
    loop.open_index = open_loops.size() - 1;
    loop.has_cursor = !is_short && outer;
    loop.outer = outer;
    loops_.emplace(op, std::move(loop));
  }
  return total;
}

const SavedValues::Loop* SavedValues::of(const Op& loop) const {
  const auto found = loops_.find(&loop);
  return found == loops_.end() ? nullptr : &found->second;
}

int64_t SavedValues::slots_of(const Loop& loop, std::span<const int64_t> room) const {
  if (!loop.max_rounds) return room[loop.open_index];
  return *loop.max_rounds * (loop.outer ? slots_of(loops_.at(loop.outer), room) : 1);
}

} // namespace ws::derive
