// A thread hides the time that memory takes by having many loads under way. So this has LLVM write
// four rounds of a short loop as one, of which ptxas often joins four more:
//
//   for j in range(lane, n, 32):    =>    for j in range(lane, n - 96, 128):
//       total += x[j]                         total += x[j]; ...; total += x[j + 96]
//                                         and the rounds that are left
//
// It needs an innermost loop that loads, has one way out, involves no other thread, and goes by a
// constant step between bounds that are not both constant. It only advises.

#include "gpu/tune/unroll_in_fours.h"

#include "analysis/loops.h"
#include "gpu/tune/hint_loops.h"
#include "types/launch_shape.h"

#include <algorithm>

namespace ws::gpu {
namespace {

using namespace ir;

constexpr int max_size = 100;
constexpr int slow_op_size = 10;

bool is_short_stream(const Op& loop) {
  int size = 0;
  int ways_out = 0;
  bool loads = false;
  const bool is_unsuited = contains_if(loop, [&](const Op& op) {
    const bool is_free = op.opcode == Opcode::Assume || op.opcode == Opcode::Convert;
    size += op.has(trait::is_slow) ? slow_op_size : is_free ? 0 : 1;
    ways_out += op.target && op.target->body().contains(&loop.body()) ? 1 : 0;
    loads |= op.opcode == Opcode::Load;
    return size > max_size || !op.traits().within(trait::solitary) ||
           (op.opcode == Opcode::Loop && &op != &loop);
  });
  return !is_unsuited && loads && ways_out == 1;
}

/// LLVM decides well by itself if it knows the number of rounds.
bool has_constant_step_but_unknown_rounds(const Op& loop) {
  const Op& test = **std::ranges::find_if_not(loop.body().ops, &Op::is_pure);
  const Op* comparison = test.opcode == Opcode::If ? test.operands[0]->op : nullptr;
  const Values* next = repeated_values(loop);
  if (!next || !comparison ||
      (comparison->opcode != Opcode::Lt && comparison->opcode != Opcode::Le))
    return false;
  for (const size_t side : {0, 1}) {
    const Value* counter = analysis::without_assumptions(comparison->operands[side]);
    const Value* bound = comparison->operands[1 - side];
    const size_t at =
        std::ranges::find(loop.body().parameters, counter) - loop.body().parameters.begin();
    const Op* sum = at < next->size() ? defined_by((*next)[at], Opcode::Add) : nullptr;
    if (sum && analysis::without_assumptions(sum->operands[0]) == counter &&
        sum->operands[1]->is_constant() && analysis::is_invariant(bound, loop))
      return !bound->is_constant() || !loop.operands[at]->is_constant();
  }
  return false;
}

} // namespace

FunctionPtr unroll_in_fours(const Function& kernel) {
  Loops loops;
  walk(kernel.root(), [&](const Op& op) {
    if (op.opcode == Opcode::Loop && op.imm<Hint>() == Hint::None && is_short_stream(op) &&
        has_constant_step_but_unknown_rounds(op) &&
        analysis::max_trips(op).value_or(warp_size) >= warp_size)
      loops.insert(&op);
  });
  return hint_loops(kernel, loops, Hint::InFours);
}

} // namespace ws::gpu
