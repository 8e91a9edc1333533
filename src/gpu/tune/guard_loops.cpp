// A number from memory may be anything, so a loop that starts at one counts in 64 bits, and wraps
// negative indices in every round. This tests such numbers once:
//
//                                      if 0 <= first <= 2^28 and 0 <= end <= 2^28:
//   for k in range(first, end):   =>       the loop, in which k is small and not negative
//       total += a[k]                  else:
//                                          the loop as it was, never unrolled
//
// Both arms do what the source does. Threads may take different arms, so the loop must not involve
// other threads but by atomics. A large one is left alone.

#include "gpu/tune/guard_loops.h"

#include "analysis/loops.h"
#include "analysis/steering.h"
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
    if (value->range.within(-4 * limit, 4 * limit) || !seen_.insert(value).second) return true;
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

class LoopGuard final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    if (op.opcode != Opcode::Loop) return copy(op);
    if (is_in_fallback_) {
      copy(op);
      replacement(op)->attributes = Attributes::of(Hint::KeepRolled);
      return;
    }
    std::vector<const Value*> doubts;
    if (can_be_copied(op)) doubts = Doubts(op).found;
    std::erase_if(doubts,
                  [&](const Value* value) { return lookup(value)->range.within(0, limit); });
    if (doubts.empty() || doubts.size() > max_tests) return copy(op);
    guard(op, doubts);
  }

  static bool can_be_copied(const Op& loop) {
    int ops = 0;
    return !contains_if(
        loop, [&](const Op& op) { return ++ops > max_loop_ops || !op.traits().within(handled); });
  }

  void guard(const Op& loop, const std::vector<const Value*>& doubts) {
    has_changed = true;
    Values given;
    Value* bits = b.constant(DType::UInt64, 0);
    for (const Value* doubt : doubts) {
      given.push_back(lookup(doubt));
      const DType whole = doubt->range.fits(DType::Int32) ? DType::UInt32 : DType::UInt64;
      bits = b.bit_or(bits, b.convert(b.convert(given.back(), whole), DType::UInt64));
    }
    const auto arm = [&](bool is_small) {
      for (size_t at = 0; at < doubts.size(); ++at)
        bind(doubts[at], is_small ? b.assume(given[at], 0, limit) : given[at]);
      is_in_fallback_ = !is_small;
      is_small ? copy(loop) : rewrite(loop);
      is_in_fallback_ = false;
      return b.is_terminated() ? Values{} : lookup_all(loop.results);
    };
    bind_all(loop.results, b.branch(
                               b.lt(bits, limit), [&] { return arm(true); },
                               [&] { return arm(false); }, Hint::Likely));
  }

  bool is_in_fallback_ = false;
};

} // namespace

FunctionPtr guard_loops(const Function& kernel) {
  return contains(kernel.root(), Opcode::Loop) ? rewritten_if_changed<LoopGuard>(kernel) : nullptr;
}

} // namespace ws::gpu
