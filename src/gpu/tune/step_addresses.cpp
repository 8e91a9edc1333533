// The rounds of an unrolled loop should share one address, to which each access adds a constant.
// LLVM often loses the proof that allows this for a 32-bit index, so such a loop also counts the
// bytes that it has moved on:
//
//   for j in range(lane, n, 32):    =>    for j in range(lane, n, 32):
//       total += x[row, j]                    total += *(&x[row, lane] + moved)
//                                             moved += 128
//
// It needs a loop that unroll_in_fours chose, and an access to an argument whose address moves
// by a constant in each round, along axes whose indices are never negative.

#include "gpu/tune/step_addresses.h"

#include "gpu/tune/linear_index.h"
#include "ir/ranges.h"
#include "ir/rewriter.h"

#include <map>
#include <utility>

namespace ws::gpu {
namespace {

using namespace ir;
using analysis::CountedLoop;

struct Walk {
  std::vector<LinearIndex> indices;
  Int128 bytes = 0; ///< In each round. It is 0 if the access does not qualify.
};

Walk walk_of(const Op& access, const Op& loop, const CountedLoop& counted) {
  if (!is_indexed_access(access) || allocation_of(access.operands[0]) ||
      !analysis::is_invariant(access.operands[0], loop))
    return {};
  Walk found;
  for (const Axis& axis : Access::of(access).axes) {
    const std::optional<LinearIndex> index = LinearIndex::of(axis.index, loop, counted.counter);
    if (!index || !analysis::is_invariant(axis.stride, loop)) return {};
    found.indices.push_back(*index);
    if (index->slope == 0) continue;
    if (axis.index->range.low < 0 || !axis.stride->is_constant()) return {};
    found.bytes += axis.stride->integer() * index->slope * counted.step->integer();
  }
  return found;
}

bool has_plain_step(const Op& loop, const CountedLoop& counted) {
  return counted.step->is_constant() && counted.step->range.fits(DType::Int32) &&
         (counted.counter->type == DType::Int64 ||
          never_wraps(*(*repeated_values(loop))[counted.position]->op));
}

class AddressStepper final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Loop && op.imm<Hint>() == Hint::InFours) return rewrite_loop(op);
    if (op.opcode == Opcode::Repeat) {
      Values next = lookup_all(op.operands);
      for (const auto& [bytes, moved] : moved_) next.push_back(b.add(moved, bytes));
      return b.repeat(std::move(next));
    }
    const auto found = walks_.find(&op);
    if (found == walks_.end()) return copy(op);
    Access access = Access::of(op.opcode, lookup_all(op.operands));
    auto index = found->second.indices.begin();
    for (const Axis& axis : std::exchange(access.axes, {})) {
      Value* position = index->at(b, start_, [&](const Value* term) { return lookup(term); });
      if (index++->slope == 0 && axis.index->range.low < 0)
        position = b.select(b.lt(position, 0), b.add(position, axis.extent), position);
      access.pointer = b.offset(access.pointer, b.mul(position, axis.stride));
    }
    access.pointer = b.offset(access.pointer, moved_.at(found->second.bytes));
    copy_with(op, access.operands());
  }

  void rewrite_loop(const Op& loop) {
    const std::optional<CountedLoop> counted = CountedLoop::of(loop);
    if (!counted || !has_plain_step(loop, *counted)) return copy(loop);
    walk(loop, [&](const Op& op) {
      Walk found = walk_of(op, loop, *counted);
      if (found.bytes == 0 || !Range{found.bytes, found.bytes}.fits(DType::Int32)) return;
      moved_[found.bytes] = nullptr;
      walks_[&op] = std::move(found);
    });
    has_changed |= !moved_.empty();
    Values initial = lookup_all(loop.operands);
    start_ = initial[counted->position];
    initial.insert(initial.end(), moved_.size(), b.int64(0));
    Op* twin = replacement(loop) = b.open(Opcode::Loop, std::move(initial), Hint::InFours);
    auto parameter = twin->body().parameters.begin();
    for (const Value* given : loop.body().parameters) bind(given, *parameter++);
    for (auto& [bytes, moved] : moved_) moved = *parameter++;
    b.inside(*twin->regions[0], [&] { rewrite_ops(loop.body()); });
    moved_.clear();
    b.close(*twin);
    bind_all(loop.results, twin->results);
  }

  std::map<const Op*, Walk> walks_;
  // Of the loop that is being rewritten. No other lies inside it.
  std::map<Int128, Value*> moved_; ///< By the bytes of one round.
  Value* start_ = nullptr;
};

} // namespace

FunctionPtr step_addresses(const Function& kernel) {
  const auto is_in_fours = [](const Op& op) {
    return op.opcode == Opcode::Loop && op.imm<Hint>() == Hint::InFours;
  };
  return contains_if(kernel.root(), is_in_fours) ? rewritten_if_changed<AddressStepper>(kernel)
                                                 : nullptr;
}

} // namespace ws::gpu
