// A number from memory may be anything, so a loop that starts at one counts in 64 bits, and wraps
// negative indices in every round. This tests such numbers once:
//
//                                      if 0 <= first <= 2^28 and 0 <= end <= 2^28:
//   for k in range(first, end):   =>       the loop, in which k is small and not negative
//       total += a[k]                  else:
//                                          the loop as it was, never unrolled
//
// If all numbers are small, but an index such as `i - k` may be negative, the test is of its lowest
// value instead.
//
// Both arms do what the source does. Threads may take different arms, so the loop must not involve
// other threads but by atomics. A large one is left alone.

#include "gpu/tune/guard_loops.h"

#include "analysis/loops.h"
#include "analysis/steering.h"
#include "gpu/tune/linear_index.h"
#include "ir/rewriter.h"
#include "types/launch_facts.h"

#include <algorithm>
#include <set>

namespace ws::gpu {
namespace {

using namespace ir;

constexpr int64_t limit = LaunchFacts::small_limit;
constexpr int max_loop_ops = 400;
constexpr size_t max_tests = 6;
constexpr Traits handled = trait::solitary | trait::shares;

/// Finds the numbers from outside a loop that keep its indices from being known as small.
class Doubts {
public:
  explicit Doubts(const Op& loop) : loop_(loop) {
    walk(loop, [this](const Op& op) {
      if (!is_access(op)) return;
      for (const Axis& axis : Access::of(op).axes) {
        const size_t before = found.size();
        seen_.clear();
        if (!trace(axis.index)) found.resize(before);
      }
    });
  }

  std::vector<const Value*> found;

private:
  /// False if the value would stay unknown whatever is tested.
  bool trace(const Value* value) {
    constexpr Int128 near = Int128{4} * limit;
    if (value->range.within(-near, near) || !seen_.insert(value).second) return true;
    if (!loop_.body().contains(value->region)) return trace_outside(value);
    constexpr std::array linear{Opcode::Add, Opcode::Sub,    Opcode::Mul,    Opcode::Min,
                                Opcode::Max, Opcode::Assume, Opcode::Convert};
    Values sources = analysis::sources_of(value);
    if (!value->type.is_integral() || sources.empty() ||
        (value->op && std::ranges::count(linear, value->op->opcode) == 0))
      return false;
    if (defined_by(value, Opcode::Assume)) sources.resize(1);
    if (!value->op) {
      const std::optional<analysis::CountedLoop> counted =
          analysis::CountedLoop::of(*value->region->owner);
      if (counted && counted->counter == value && !trace(counted->stop)) return false;
    }
    return std::ranges::all_of(sources, [this](const Value* source) { return trace(source); });
  }

  bool trace_outside(const Value* value) {
    if (!value->type.is_integral() || value->is_constant()) return false;
    // A product of positions is large in theory, but flatten_indices copes with that.
    const bool is_harmless = value->range.low >= 0 && value->range.high < Int128{1} << 60 &&
                             !value->range.fits(DType::UInt32);
    if (!is_harmless && std::ranges::count(found, value) == 0) found.push_back(value);
    return true;
  }

  const Op& loop_;
  std::set<const Value*> seen_;
};

using MovingIndices = std::vector<std::pair<const Value*, LinearIndex>>;

/// Those that move with the counter of an innermost loop, and may be negative. All are so small
/// that their formulas hold from the first round to the last without wrapping.
MovingIndices indices_of_unknown_sign(const Op& loop, const analysis::CountedLoop& counted) {
  constexpr int64_t bound = int64_t{1} << 32;
  const auto is_bounded = [](const Value* value) { return value->range.within(-bound, bound); };
  const auto is_inner_loop = [&](const Op& op) {
    return op.opcode == Opcode::Loop && &op != &loop;
  };
  if (!is_bounded(counted.start) || !is_bounded(counted.stop) || counted.step->range.low < 1 ||
      counted.counter->type != DType::Int64 || !is_bounded(counted.step) ||
      contains_if(loop, is_inner_loop))
    return {};
  MovingIndices found;
  walk(loop, [&](const Op& op) {
    if (!is_access(op)) return;
    for (const Axis& axis : Access::of(op).axes) {
      const Value* index = axis.index;
      if (index->range.low >= 0 || index->range.high <= 0 || !is_bounded(index) ||
          std::ranges::count(found, index, &MovingIndices::value_type::first) > 0)
        continue;
      const std::optional<LinearIndex> linear = LinearIndex::of(index, loop, counted.counter);
      if (linear && linear->slope != 0) found.emplace_back(index, *linear);
    }
  });
  return found;
}

class LoopGuard final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    if (is_access(op) && !not_negative_.empty()) return rewrite_access(op);
    if (op.opcode != Opcode::Loop) return copy(op);
    if (is_in_fallback_) {
      copy(op);
      replacement(op)->attributes = Attributes::of(Hint::KeepRolled);
      return;
    }
    if (!can_be_copied(op)) return copy(op);
    std::vector<const Value*> doubts = Doubts(op).found;
    std::erase_if(doubts,
                  [&](const Value* value) { return lookup(value)->range.within(0, limit); });
    if (!doubts.empty()) return doubts.size() > max_tests ? copy(op) : guard_sizes(op, doubts);
    const std::optional<analysis::CountedLoop> counted = analysis::CountedLoop::of(op);
    const MovingIndices moving = counted ? indices_of_unknown_sign(op, *counted) : MovingIndices{};
    if (!counted || moving.empty() || moving.size() > max_tests) return copy(op);
    guard_signs(op, *counted, moving);
  }

  void rewrite_access(const Op& op) {
    Access access = Access::of(op.opcode, lookup_all(op.operands));
    const std::vector<Axis> given = Access::of(op).axes;
    for (size_t at = 0; at < given.size(); ++at)
      if (const Value* index = given[at].index; not_negative_.contains(index))
        access.axes[at].index = b.assume(access.axes[at].index, 0, index->range.high);
    copy_with(op, access.operands());
  }

  static bool can_be_copied(const Op& loop) {
    int ops = 0;
    return !contains_if(
        loop, [&](const Op& op) { return ++ops > max_loop_ops || !op.traits().within(handled); });
  }

  void guard_sizes(const Op& loop, const std::vector<const Value*>& doubts) {
    Values given;
    Value* bits = b.constant(DType::UInt64, 0);
    for (const Value* doubt : doubts) {
      given.push_back(lookup(doubt));
      const DType whole = doubt->range.fits(DType::Int32) ? DType::UInt32 : DType::UInt64;
      bits = b.bit_or(bits, b.convert(b.convert(given.back(), whole), DType::UInt64));
    }
    guard(loop, b.lt(bits, limit), [&](bool are_small) {
      for (size_t at = 0; at < doubts.size(); ++at)
        bind(doubts[at], are_small ? b.assume(given[at], 0, limit) : given[at]);
    });
  }

  void guard_signs(const Op& loop, const analysis::CountedLoop& counted, const MovingIndices& all) {
    const auto outside = [&](const Value* value) { return hoisted(value, loop); };
    Value* last = b.sub(outside(counted.stop), b.int64(1));
    Value* least = b.int64(0);
    for (const auto& [index, linear] : all)
      least = b.min(least, linear.at(b, linear.slope > 0 ? lookup(counted.start) : last, outside));
    guard(loop, b.le(b.int64(0), least), [&](bool holds) {
      not_negative_.clear();
      if (holds)
        for (const auto& [index, linear] : all) not_negative_.insert(index);
    });
  }

  /// An invariant value, without the ranges that only hold in some part of the loop.
  Value* hoisted(const Value* value, const Op& loop) {
    if (!loop.body().contains(value->region)) return lookup(value);
    const Op& op = *value->op;
    if (op.opcode == Opcode::Assume) return hoisted(op.operands[0], loop);
    Values operands;
    for (const Value* operand : op.operands) operands.push_back(hoisted(operand, loop));
    return b.emit(op.opcode, value->type, std::move(operands), op.attributes);
  }

  /// `prepare` is told whether the test holds in the code that follows.
  void guard(const Op& loop, Value* test, const std::function<void(bool)>& prepare) {
    has_changed = true;
    const auto arm = [&](bool holds) {
      prepare(holds);
      is_in_fallback_ = !holds;
      holds ? copy(loop) : rewrite(loop);
      is_in_fallback_ = false;
      return b.is_terminated() ? Values{} : lookup_all(loop.results);
    };
    bind_all(loop.results,
             b.branch(test, [&] { return arm(true); }, [&] { return arm(false); }, Hint::Likely));
    prepare(false);
  }

  std::set<const Value*> not_negative_;
  bool is_in_fallback_ = false;
};

} // namespace

FunctionPtr guard_loops(const Function& kernel) {
  return contains(kernel.root(), Opcode::Loop) ? rewritten_if_changed<LoopGuard>(kernel) : nullptr;
}

} // namespace ws::gpu
