// Does a division or a math function before a loop, if it gives the same in every round:
//
//   for each gang:                       scale = 1 - beta ** t
//       x[i] /= 1 - beta ** t      =>    for each gang: x[i] /= scale
//
// LLVM will not, since it fears a zero divisor and knows nothing of the math library. Our
// arithmetic is total, so it may run where it was not asked for. It takes only scalars, and leaves
// alone code that is marked as rare. A division of integers leaves branches too, so that a stretch
// shares it with its planner.

#include "cpu/tune/hoist.h"

#include "cpu/tune/cost.h"
#include "ir/rewriter.h"

#include <algorithm>
#include <ranges>

namespace ws::cpu {
namespace {

using namespace ir;

class Hoister final : public Rewriter {
public:
  Hoister(const Function& source, Builder& builder)
      : Rewriter(source, builder), needed_(source.value_count()), early_(source.value_count()) {
    std::vector<const Op*> around;
    survey(source.root().body(), around, 0);
  }

private:
  /// Notes for each value how many of the ops `around` it it needs, and moves slow ones out of the
  /// rest. Nothing leaves the first `floor` of them.
  void survey(const Region& region, std::vector<const Op*>& around, size_t floor) {
    if (is_rare(region)) floor = around.size();
    for (const Value* parameter : region.parameters) needed_[parameter->id] = around.size();
    for (const Op* op : region.ops) {
      around.push_back(op);
      for (const Region* inner : op->regions) survey(*inner, around, floor);
      around.pop_back();
      size_t needed = op->is_pure() && !op->result()->type.is_vector() ? floor : around.size();
      for (const Value* operand : op->operands) needed = std::max(needed, needed_[operand->id]);
      for (const Value* result : op->results) needed_[result->id] = needed;
      if (!op->has(trait::is_slow)) continue;
      const auto left =
          std::ranges::find_if(around | std::views::drop(needed), [&](const Op* outer) {
            return outer->opcode == Opcode::Loop || op->result()->type.is_integral();
          });
      if (left != around.end()) moved_[*left].push_back(op);
    }
  }

  void rewrite(const Op& op) override {
    if (const auto moved = moved_.find(&op); moved != moved_.end()) {
      std::map<const Value*, Value*> made;
      for (const Op* slow : moved->second)
        early_[slow->result()->id] = before(op, slow->result(), made);
      has_changed = true;
    }
    Value* early = op.has(trait::is_slow) ? early_[op.result()->id] : nullptr;
    if (!early) return copy(op);
    const Range range = op.result()->range;
    bind(op.result(), early->type.is_integral() ? b.assume(early, range.low, range.high) : early);
  }

  /// Promises from inside `outer` are left out, since they may not hold here.
  Value* before(const Op& outer, const Value* value, std::map<const Value*, Value*>& made) {
    const auto holds_it = [&](const Region* region) { return region->contains(value->region); };
    if (std::ranges::none_of(outer.regions, holds_it)) return lookup(value);
    if (early_[value->id]) return early_[value->id];
    Value*& result = made[value];
    if (result) return result;
    const Op& op = *value->op;
    if (op.opcode == Opcode::Assume) return result = before(outer, op.operands[0], made);
    Values operands;
    for (const Value* operand : op.operands) operands.push_back(before(outer, operand, made));
    b.location = op.location;
    return result = b.emit(op.opcode, value->type, std::move(operands), op.attributes);
  }

  std::vector<size_t> needed_;
  Values early_;
  std::map<const Op*, std::vector<const Op*>> moved_; ///< By the op that they go before.
};

} // namespace

FunctionPtr hoist_slow_ops(const Function& entry) { return rewritten_if_changed<Hoister>(entry); }

} // namespace ws::cpu
