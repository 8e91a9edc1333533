// Once forward_loads keeps a sum in a register, only the loop's last store of it matters:
//
//   for k in range(n):                        for k in range(n):
//       c[i, j] = total = total + a[k]   =>       total = total + a[k]
//                                             if the loop ran: c[i, j] = total
//
// Nothing may be able to tell. So all else in the loop must be arithmetic, or a load that cannot
// fault from an array that never changes, and only its first test may leave it.

#include "optimize/sink_stores.h"

#include "analysis/loops.h"
#include "ir/ranges.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::optimize {
namespace {

using namespace ir;
using analysis::CountedLoop;

constexpr int max_depth = 10;

class StoreSinker final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  /// Loops that have such stores hold no others, so there is one at a time.
  struct Sinking {
    const Op* loop;
    CountedLoop counted;
    std::vector<const Op*> stores;
  };

  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Loop) sinking_ = find_stores(op);
    if (sinking_ && std::ranges::count(sinking_->stores, &op) > 0) return;
    if (sinking_ && op.target == sinking_->loop) store_last_values(*sinking_);
    copy(op);
  }

  static std::optional<Sinking> find_stores(const Op& loop) {
    const std::optional<CountedLoop> counted = CountedLoop::of(loop);
    if (!counted || counted->step->range.low < 1 ||
        !never_wraps(*(*repeated_values(loop))[counted->position]->op))
      return std::nullopt;
    Sinking found{&loop, *counted, {}};
    const bool is_seen = contains_if(loop, [&](const Op& op) {
      if (can_sink(op, loop)) return found.stores.push_back(&op), false;
      if (op.opcode == Opcode::Load)
        return op.imm<LoadKind>() != LoadKind::Unchanging || !is_proved(op);
      if (op.opcode == Opcode::Loop) return &op != &loop;
      if (op.target && op.target->body().contains(&loop.body()))
        return op.target != &loop || op.enclosing() != counted->test;
      return op.has_effect();
    });
    return is_seen || found.stores.empty() ? std::nullopt : std::optional(found);
  }

  static bool is_proved(const Op& access) { return access.attributes.proof != BoundsProof::None; }

  static bool can_sink(const Op& op, const Op& loop) {
    const auto is_fixed = [&](const Value* value) {
      return analysis::is_invariant(value, loop, max_depth);
    };
    return op.opcode == Opcode::Store && op.parent == &loop.body() && is_proved(op) &&
           std::ranges::count(*repeated_values(loop), op.operands.back()) > 0 &&
           std::all_of(op.operands.begin(), op.operands.end() - 1, is_fixed);
  }

  void store_last_values(const Sinking& sinking) {
    has_changed = true;
    const Values& next = *repeated_values(*sinking.loop);
    Value* counter = lookup(sinking.counted.counter);
    b.when(b.ne(counter, lookup(sinking.counted.start)), [&] {
      for (const Op* store : sinking.stores) {
        Values operands;
        for (const Value* place : std::span(store->operands).first(store->operands.size() - 1))
          operands.push_back(lookup_invariant(place, *sinking.loop));
        const auto at = std::ranges::find(next, store->operands.back()) - next.begin();
        operands.push_back(lookup(sinking.loop->body().parameters[at]));
        b.location = store->location;
        copy_with(*store, std::move(operands));
      }
    });
  }

  std::optional<Sinking> sinking_;
};

} // namespace

FunctionPtr sink_stores(const Function& kernel) {
  return rewritten_if_changed<StoreSinker>(kernel);
}

} // namespace ws::optimize
