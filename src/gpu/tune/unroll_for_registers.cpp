// Registers cannot be indexed, so a local array stays in slow memory unless every index of it is a
// constant. This has LLVM unroll the loops that stand in the way:
//
//   acc = local.array(64, float32)
//   for d in range(64):          =>    acc0 += p * v[j, 0]; acc1 += p * v[j, 1]; ...
//       acc[d] += p * v[j, d]
//
// It needs an array that registers could hold, all of whose indices follow from constants and the
// counters of constant loops, and code that stays within a budget. It only advises.

#include "gpu/tune/unroll_for_registers.h"

#include "analysis/loops.h"
#include "analysis/steering.h"
#include "gpu/tune/hint_loops.h"

#include <algorithm>
#include <set>

namespace ws::gpu {
namespace {

using namespace ir;

/// A thread has 255 registers of four bytes.
constexpr int64_t max_array_bytes = 1024;
constexpr int64_t max_rounds = 256;
/// For a loop that counts down or doubles, whose rounds are constant but not evident.
constexpr int64_t usual_rounds = 16;
constexpr int64_t max_added_ops = 40'000;

/// Adds the loops whose unrolling makes constants of all these. False if none would.
bool add_loops_behind(Values pending, Loops& loops) {
  std::set<const Value*> seen;
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (value->is_constant() || defined_by(value, Opcode::Address) ||
        defined_by(value, Opcode::LocalInterleave) || !seen.insert(value).second)
      continue;
    const Values sources = analysis::sources_of(value);
    if (sources.empty() || defined_by(value, Opcode::If)) return false;
    pending.insert(pending.end(), sources.begin(), sources.end());
    if (value->op) continue;
    const Op& loop = *value->region->owner;
    const Op& test = **std::ranges::find_if_not(loop.body().ops, &Op::is_pure);
    if (test.opcode != Opcode::If || analysis::max_trips(loop).value_or(0) > max_rounds)
      return false;
    pending.push_back(test.operands[0]);
    loops.insert(&loop);
  }
  return true;
}

int64_t size_with(const Op& op, const Loops& unrolled) {
  int64_t size = 1;
  for (const Region* region : op.regions)
    for (const Op* inner : region->ops) size += size_with(*inner, unrolled);
  if (unrolled.contains(&op)) size *= analysis::max_trips(op).value_or(usual_rounds);
  return std::min<int64_t>(size, max_of(DType::Int32));
}

Loops choose_loops(const Function& kernel) {
  std::vector<std::pair<const Allocation*, Values>> places;
  walk(kernel.root(), [&](const Op& op) {
    const Allocation* array = is_access(op) ? allocation_of(op.operands[0]) : nullptr;
    if (!array || array->space != Allocation::Space::Local || array->bytes() > max_array_bytes)
      return;
    auto known = std::ranges::find(places, array, &decltype(places)::value_type::first);
    if (known == places.end()) known = places.insert(known, {array, {}});
    known->second.push_back(op.operands[0]);
    for (const Axis& axis : Access::of(op).axes) known->second.push_back(axis.index);
  });
  Loops chosen;
  for (const auto& [array, values] : places)
    if (Loops more = chosen;
        add_loops_behind(values, more) &&
        size_with(kernel.root(), more) <= static_cast<int64_t>(kernel.op_count()) + max_added_ops)
      chosen = std::move(more);
  return chosen;
}

} // namespace

FunctionPtr unroll_for_registers(const Function& kernel) {
  return hint_loops(kernel, choose_loops(kernel), Hint::Unroll);
}

} // namespace ws::gpu
