#include "cpu/phases/phase_convergence.h"

#include "analysis/convergence.h"

namespace ws::cpu {
namespace {

using namespace ir;
using analysis::Uniformity;

bool is_park(const Op& op) { return op.opcode == Opcode::Park; }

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
    const auto fails = [&](const Op& op) { return is_park(op) && !holds(op, results[at]); };
    if (contains_if(phases[at].function->root(), fails)) return false;
  }
  return true;
}

} // namespace

GangConvergence::GangConvergence(const Phases& all, int lanes) {
  phases = analyse(all, {lanes}, slots);
  waits_as_one = holds_at_each_park(all, phases, [](const Op& park, const Uniformity& uniformity) {
    return !others_can_reach(park, is_park, uniformity);
  });
  if (waits_as_one) return;
  for (auto& [slot, shape] : slots) shape = analysis::Shape::varying();
  phases = analyse(all, {lanes}, slots);
}

BlockConvergence::BlockConvergence(const Phases& phases) {
  Uniformity::Slots slots;
  is_lockstep = holds_at_each_park(phases, analyse(phases, Uniformity::Among::block(), slots),
                                   analysis::is_reached_by_all);
  for (const auto& [slot, shape] : slots)
    if (is_lockstep && shape.is_uniform()) uniform_slots.insert(slot);
}

} // namespace ws::cpu
