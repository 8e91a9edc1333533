// Decides whether a kernel's waits are right on AMD as they stand, or need phases.
//
// A wavefront runs the arms of a divergent branch one after the other, in an order that LLVM picks,
// and holds back the lanes that leave a loop until all have. Its barrier counts it as arrived
// whichever lanes are active. So the hardware is right for a barrier only if the lanes that miss it
// have nothing left to do that the others could see, and for a polling loop only if all its lanes
// go round together.

#include "gpu/progress.h"

#include "analysis/convergence.h"
#include "cpu/gangs/assign_gangs.h"
#include "ir/warps.h"
#include "optimize/simplify.h"
#include "passes/expand_grid_syncs.h"

#include <ranges>

namespace ws::gpu {
namespace {

using namespace ir;

/// Whether other threads can tell that it ran.
bool is_visible(const Op& op) {
  if (op.opcode != Opcode::Store) return !op.traits().within(trait::harmless | trait::faults);
  const Allocation* allocation = allocation_of(op.operands[0]);
  return !allocation || allocation->space != Allocation::Space::Stack;
}

/// LLVM can join `if a: store` to a later `if a: return`, and then run both after the barrier that
/// those lanes miss.
bool may_delay_a_store(const Op& barrier, const analysis::Uniformity& uniformity) {
  const auto stores_in_some_lanes = [&](const Op* candidate) {
    return contains_if(*candidate, [&](const Op& op) {
      return uniformity.is_divergent(op) && !op.regions.empty() && contains_if(op, is_visible);
    });
  };
  bool is_missed = false;
  for (const Op* at = &barrier; at->parent; at = at->enclosing()) {
    const std::vector<Op*>& ops = at->parent->ops;
    const auto place = std::ranges::find(ops, at);
    for (const Op* earlier : std::views::reverse(std::span(ops.begin(), place))) {
      is_missed |= uniformity.loses_threads(*earlier);
      if (is_missed && stores_in_some_lanes(earlier)) return true;
    }
    const Op& outer = *at->enclosing();
    if (outer.opcode == Opcode::If) is_missed |= uniformity.is_divergent(outer);
    if (outer.opcode != Opcode::Loop) continue;
    is_missed |= uniformity.is_divergent(outer) || uniformity.loses_threads(outer);
    if (is_missed && std::ranges::any_of(ops, stores_in_some_lanes)) return true;
  }
  return false;
}

bool barriers_converge(const Function& kernel, int lanes) {
  const analysis::Uniformity uniformity(kernel, {lanes});
  return !contains_if(kernel.root(), [&](const Op& op) {
    if (!suspends(op)) return false;
    const Op& outer = *op.enclosing();
    if (op.has(trait::yields) &&
        (uniformity.is_divergent(outer) || uniformity.loses_threads(outer)))
      return true;
    return others_can_reach(op, is_visible, uniformity) || may_delay_a_store(op, uniformity);
  });
}

/// The kernel with its thread positions spelled in lanes, so that `t // 32` is seen to be uniform.
FunctionPtr in_gangs_of(int lanes, const Function& kernel, const std::optional<Dim3>& block) {
  cpu::GangLayout layout = block ? cpu::GangLayout::of_warps(*block, lanes)
                                 : cpu::GangLayout::for_many_blocks(BlockFit::Any, lanes);
  layout.lanes = lanes;
  return optimize::simplify(
      *cpu::assign_gangs(*passes::expand_grid_syncs(kernel, passes::GridWait::OnHost), layout));
}

} // namespace

Progress progress_on_wavefronts(const Function& kernel, const std::optional<Dim3>& block,
                                int wavefront_lanes) {
  const Op& root = kernel.root();
  if (contains_if(root, is_warp_call) &&
      !analysis::warp_calls_converge(*in_gangs_of(warp_size, kernel, block), warp_size))
    return Progress::NeedsPostedCalls;
  return contains_if(root, suspends) &&
                 !barriers_converge(*in_gangs_of(wavefront_lanes, kernel, block), wavefront_lanes)
             ? Progress::NeedsPhases
             : Progress::Converges;
}

} // namespace ws::gpu
