#include "passes/convergence.h"

#include "ir/warps.h"

#include <algorithm>

namespace ws::passes {
namespace {

using namespace ir;

bool is_barrier(const Op& op) { return op.opcode == Opcode::Barrier; }
bool is_park(const Op& op) { return op.opcode == Opcode::Park; }

template <typename Holds> bool holds_at_each(const Function& function, OpKind kind, Holds holds) {
  return !contains_if(function.root(), [&](const Op& op) { return kind(op) && !holds(op); });
}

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

/// Analyses the phases together, until the shapes of their slots stop widening.
std::vector<Uniformity> analyse(const Phases& phases, Uniformity::Among among,
                                Uniformity::Slots& slots) {
  while (true) {
    const Uniformity::Slots before = slots;
    std::vector<Uniformity> results;
    for (const Phase& phase : phases) results.emplace_back(*phase.function, among, &slots);
    if (slots == before) return results;
  }
}

template <typename Holds>
bool holds_at_each_park(const Phases& phases, const std::vector<Uniformity>& results, Holds holds) {
  for (size_t at = 0; at < phases.size(); ++at) {
    const auto holds_here = [&](const Op& park) { return holds(park, results[at]); };
    if (!holds_at_each(*phases[at].function, is_park, holds_here)) return false;
  }
  return true;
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

bool warp_calls_converge(const Function& kernel, int lanes) {
  const Uniformity uniformity(kernel, {lanes});
  const auto meets_no = [&](OpKind waiting, OpKind rival) {
    return holds_at_each(kernel, waiting,
                         [&](const Op& op) { return !others_can_reach(op, rival, uniformity); });
  };
  return meets_no(is_warp_call, is_warp_call) && meets_no(is_barrier, is_warp_call) &&
         meets_no(is_barrier, is_barrier);
}

GangConvergence::GangConvergence(const Phases& all, int lanes) {
  phases = analyse(all, {lanes}, slots);
  waits_as_one = holds_at_each_park(all, phases, [](const Op& park, const Uniformity& uniformity) {
    return !others_can_reach(park, is_park, uniformity);
  });
  if (waits_as_one) return;
  for (auto& [slot, shape] : slots) shape = Shape::varying();
  phases = analyse(all, {lanes}, slots);
}

BlockConvergence::BlockConvergence(const Phases& phases) {
  Uniformity::Slots slots;
  is_lockstep = holds_at_each_park(phases, analyse(phases, Uniformity::Among::block(), slots),
                                   is_reached_by_all);
  for (const auto& [slot, shape] : slots)
    if (is_lockstep && shape.is_uniform()) uniform_slots.insert(slot);
}

} // namespace ws::passes
