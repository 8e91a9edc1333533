#include "analysis/provenance.h"

#include <algorithm>
#include <utility>

namespace ws::analysis {

using namespace ir;

Provenance::Provenance(const Function& kernel) : found_(kernel.value_count()) {
  for (size_t word = 0; word < kernel.parameters().size(); ++word) {
    if (!kernel.parameters()[word]->type.is_pointer) continue;
    found_[kernel.parameters()[word]->id] = {static_cast<int>(roots.size())};
    roots.push_back({MemoryRoot::Space::Argument, word});
    allocations.emplace_back();
  }
  walk(kernel.root(), [this](const Op& op) {
    if (op.opcode == Opcode::Address) add_root(op);
  });
  for (bool has_changed = true; std::exchange(has_changed, false);)
    walk(kernel.root(), [&](const Op& op) { has_changed |= propagate(op); });
}

std::vector<int> Provenance::roots_of(const Value* pointer) const {
  return {found_[pointer->id].begin(), found_[pointer->id].end()};
}

void Provenance::add_root(const Op& address) {
  using enum MemoryRoot::Space;
  const std::shared_ptr<const Allocation>& allocation = address.attributes.allocation;
  const bool is_local = allocation->space == Allocation::Space::Local;
  if (!is_local && !allocation->is_shared()) return;
  const auto root = std::ranges::find(allocations, allocation) - allocations.begin();
  found_[address.result()->id] = {static_cast<int>(root)};
  if (root < std::ssize(allocations)) return;
  const auto space = is_local                                         ? Local
                     : allocation->space == Allocation::Space::Shared ? Shared
                                                                      : DynamicShared;
  roots.push_back({space, 0, allocation->bytes(), allocation->element_bytes});
  allocations.push_back(allocation);
}

bool Provenance::hand_over(const Values& given, const Values& receivers) {
  bool has_changed = false;
  for (size_t at = 0; at < given.size(); ++at)
    for (const int root : found_[given[at]->id])
      has_changed |= found_[receivers[at]->id].insert(root).second;
  return has_changed;
}

bool Provenance::propagate(const Op& op) {
  if (op.opcode == Opcode::Exit) return hand_over(op.operands, op.target->results);
  if (op.opcode == Opcode::Loop) return hand_over(op.operands, op.body().parameters);
  if (op.opcode == Opcode::Repeat) return hand_over(op.operands, op.parent->parameters);
  if (!op.regions.empty() || op.results.empty() || !op.result()->type.is_pointer) return false;
  if (op.opcode != Opcode::Load)
    return hand_over(op.operands, Values(op.operands.size(), op.result()));
  // A recursion keeps pointers in memory.
  std::set<int>& all = found_[op.result()->id];
  const bool was_short = all.size() < roots.size();
  for (int root = 0; root < std::ssize(roots); ++root) all.insert(root);
  return was_short;
}

} // namespace ws::analysis
