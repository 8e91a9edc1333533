#include "analysis/convergence.h"

#include "analysis/polling.h"
#include "ir/warps.h"

#include <algorithm>

namespace ws::analysis {
namespace {

using namespace ir;

/// Whether a thread that has just finished `op` can go on to an op of the given kind.
bool can_follow(const Op& op, OpKind kind) {
  const auto has_one = [kind](const Op* candidate) { return contains_if(*candidate, kind); };
  for (const Op* at = &op; at->parent; at = at->enclosing()) {
    const std::vector<Op*>& ops = at->parent->ops;
    const bool repeats = at->enclosing()->opcode == Opcode::Loop;
    if (std::any_of(repeats ? ops.begin() : std::ranges::find(ops, at) + 1, ops.end(), has_one))
      return true;
  }
  return false;
}

bool is_under_divergence(const Op& op, const Uniformity& uniformity) {
  const Op* outer = op.enclosing();
  while (outer->parent && !uniformity.is_divergent(*outer)) outer = outer->enclosing();
  return outer->parent != nullptr;
}

} // namespace

bool others_can_reach(const Op& op, OpKind rival, const Uniformity& uniformity) {
  const auto has_rival = [rival](const Op* candidate) { return contains_if(*candidate, rival); };
  for (const Op* at = &op; at->parent; at = at->enclosing()) {
    const Op& outer = *at->enclosing();
    if (!uniformity.is_divergent(outer)) continue;
    for (const Region* arm : outer.regions)
      if (arm != at->parent && std::ranges::any_of(arm->ops, has_rival)) return true;
    if (can_follow(outer, rival)) return true;
  }
  return false;
}

bool is_reached_by_all(const Op& op, const Uniformity& uniformity) {
  const auto loses_threads = [&](const Op* earlier) { return uniformity.loses_threads(*earlier); };
  for (const Op* at = &op; at->parent; at = at->enclosing()) {
    const Op& outer = *at->enclosing();
    if (outer.parent && uniformity.is_divergent(outer)) return false;
    if (outer.opcode == Opcode::Loop && uniformity.loses_threads(outer)) return false;
    const std::vector<Op*>& ops = at->parent->ops;
    if (std::any_of(ops.begin(), std::ranges::find(ops, at), loses_threads)) return false;
  }
  return true;
}

bool warp_calls_converge(const Function& kernel, int lanes) {
  const Uniformity uniformity(kernel, {lanes});
  const auto may_meet = [&](OpKind waiting, OpKind rival) {
    return contains_if(kernel.root(), [&](const Op& op) {
      return waiting(op) && others_can_reach(op, rival, uniformity);
    });
  };
  return !may_meet(is_warp_call, is_warp_call) && !may_meet(suspends, is_warp_call) &&
         !may_meet(suspends, suspends);
}

std::span<Op* const> ops_reached_together(const Function& kernel) {
  constexpr Traits never_waiting = trait::solitary | trait::shares | trait::sees_warp;
  constexpr Traits meeting = trait::waits | trait::sees_warp | trait::sees_block;
  const std::vector<int> uses = count_uses(kernel);
  const Uniformity uniformity(kernel, Uniformity::Among::block());
  const auto may_wait_for_later_code = [&](const Op& op) {
    if (op.traits().within(never_waiting)) return may_be_polling(op, uses);
    // Threads that miss a wait may join those at it only from a later one.
    return !op.traits().within(meeting) || is_under_divergence(op, uniformity);
  };
  const std::vector<Op*>& ops = kernel.root().body().ops;
  return {ops.begin(), std::ranges::find_if(ops, [&](const Op* op) {
            return contains_if(*op, may_wait_for_later_code);
          })};
}

} // namespace ws::analysis
