// Arithmetic is done again, and so is a load if it is sure to find the same. All else is saved.

#include "derive/reverse_plan.h"

#include "analysis/dependence.h"
#include "analysis/loops.h"

#include <algorithm>
#include <ranges>

namespace ws::derive {

using namespace ir;

namespace {

/// A guess at how often an access runs, for each time that it is outside all loops.
double weight_of(const Op& access) {
  constexpr int usual_rounds = 16;
  double weight = 1;
  for (const Op* loop = analysis::loop_around(access); loop; loop = analysis::loop_around(*loop))
    weight *= static_cast<double>(analysis::max_trips(*loop).value_or(usual_rounds));
  return weight;
}

/// Whether every thread of a block may well store to one element here, and read it back at once.
bool is_stored_by_all(const Op& store) {
  const auto is_constant = [](const Axis& axis) { return axis.index->is_constant(); };
  return std::ranges::all_of(Access::of(store).axes, is_constant);
}

} // namespace

std::optional<Bounds> Bounds::of(const WhileLoop& loop) {
  const std::optional<analysis::CountedLoop> counted = analysis::CountedLoop::of(loop.op);
  if (!counted || !counted->tests_nothing_else || counted->counter->type != DType::Int64 ||
      !loop.is_outside(counted->stop) || !loop.is_outside(counted->step) ||
      !counted->step->range.within(1, max_of(DType::Int64) / 2))
    return std::nullopt;
  return Bounds{counted->start, counted->stop, counted->step};
}

ReversePlan::ReversePlan(const Function& kernel, const Shadows& shadows, const Undoing& undoing)
    : order(kernel), shadows_(shadows), undoing_(undoing), has_work_(kernel.op_count()),
      is_replayed_(kernel.op_count()), recomputed_(kernel.op_count()) {
  linear_ = analysis::dependent_values(
      kernel.root(), [this](const Op& op) { return op.opcode == Opcode::Load && is_linear(op); },
      [](const Op& op) { return !op.is_structured(); });
  for (const Op* store : undoing.stores) undone_.insert(order.roots_of(*store)[0]);
  find_work(kernel.root());
  plan(kernel.root().body());
}

bool ReversePlan::is_shadow(int root) const {
  const auto& memory = order.provenance.allocations[root];
  return memory ? std::ranges::count(shadows_.allocations, memory) > 0
                : order.provenance.roots[root].word >= shadows_.first_word;
}

bool ReversePlan::is_linear(const Op& op) const {
  if (is_access(op))
    return std::ranges::any_of(order.roots_of(op), std::bind_front(&ReversePlan::is_shadow, this));
  return !op.is_structured() && !op.results.empty() && is_linear(op.result());
}

bool ReversePlan::find_work(const Op& op) {
  const auto is_tangent = [this](const Value* value) { return is_linear(value); };
  bool found = is_linear(op) || undoes(op) || std::ranges::any_of(op.results, is_tangent) ||
               (op.has(trait::waits) && (op.results.empty() || op.opcode == Opcode::BarrierCount));
  for (const Region* region : op.regions)
    for (const Op* inner : region->ops) found |= find_work(*inner);
  return has_work_[op.id] = found;
}

ValueSet ReversePlan::plan(const Region& region) {
  ValueSet outside;
  for (const Op* op : ops_of(region) | std::views::reverse) {
    if (!has_work(*op)) continue;
    for (const Value* needed : plan(*op))
      if (needed->region == &region) provide(needed, *op, outside);
      else outside.insert(needed);
  }
  return outside;
}

ValueSet ReversePlan::plan(const Op& op) {
  if (op.opcode == Opcode::Loop) return plan_loop(WhileLoop(op));
  ValueSet needed;
  if (op.opcode == Opcode::BarrierCount) return needed;
  // What a tangent is added to, or what takes its place, is a zero.
  const bool is_sum =
      op.opcode == Opcode::Add || op.opcode == Opcode::Select || (is_access(op) && !undoes(op));
  for (const Value* operand : op.operands)
    if (!is_linear(operand) && !(is_sum && operand->type.is_float())) needed.insert(operand);
  for (const Region* arm : op.regions) needed.merge(plan(*arm));
  return needed;
}

ValueSet ReversePlan::plan_loop(const WhileLoop& loop) {
  const bool replays = is_replayed_[loop.op.id] = can_replay(loop);
  ValueSet needed = plan(loop.op.body());
  if (replays) {
    walk(loop.op, [&](const Op& op) {
      for (const Value* operand : op.operands)
        if (loop.is_outside(operand) && !is_linear(operand)) needed.insert(operand);
    });
  } else if (const std::optional<Bounds> bounds = Bounds::of(loop)) {
    needed.insert({bounds->start, bounds->stop, bounds->step});
  } else {
    needed.insert(loop.rounds());
  }
  return needed;
}

void ReversePlan::provide(const Value* value, const Op& user, ValueSet& outside) {
  if (value->region != user.parent) return void(outside.insert(value));
  if (is_parameter(value) || !provided_.insert(value).second) return;
  if (const Op* op = value->op) {
    // A lane that reads from an absent one drops what it gets, which is then best not saved.
    const bool guards_shuffle =
        op->opcode == Opcode::Select && defined_by(op->operands[1], Opcode::Shuffle);
    const bool is_cheap =
        op->is_pure() || (op->opcode == Opcode::Load && can_load_again(*op, user));
    if (!is_cheap || guards_shuffle || undoing_.conditions.contains(value))
      return void(saved_.insert(value));
    for (const Value* operand : op->operands) provide(operand, user, outside);
    return recomputed_[user.id].push_back(op);
  }
  const WhileLoop loop(*user.enclosing());
  if (is_replayed(loop.op) || value == loop.round()) return;
  const Value* step = loop.step_of(value);
  (step ? counted_again_ : saved_).insert(value);
  if (step) outside.insert({step, loop.initial_of(value)});
}

ValueSet ReversePlan::saved_in(const Region& region) const {
  ValueSet found;
  const auto add = [&](const Values& values) {
    for (const Value* value : values)
      if (saved_.contains(value)) found.insert(value);
  };
  add(region.parameters);
  for (const Op* op : region.ops) {
    add(op->results);
    if (op->opcode != Opcode::If) continue;
    for (const Region* arm : op->regions) found.merge(saved_in(*arm));
  }
  return found;
}

bool ReversePlan::stays_as_loaded(const Op& load) const {
  return std::ranges::all_of(order.roots_of(load), [&](int root) {
    return std::ranges::none_of(order.accesses[root], [&](const Op* other) {
      return other->has(trait::writes) && order.may_follow(load, *other, root);
    });
  });
}

bool ReversePlan::is_undone(const Op& load) const {
  const std::vector<int> roots = order.roots_of(load);
  return roots.size() == 1 && undone_.contains(roots[0]);
}

/// On the way back, memory that is undone is as it was just after the user.
bool ReversePlan::can_load_again(const Op& load, const Op& user) const {
  if (!is_undone(load)) return stays_as_loaded(load);
  const int root = order.roots_of(load)[0];
  const auto disturbs = [&](const Op& op) {
    if (op.has(trait::waits)) return !order.is_local(root);
    return op.has(trait::writes) && std::ranges::count(order.roots_of(op), root) > 0;
  };
  const std::vector<Op*>& ops = user.parent->ops;
  return std::none_of(std::ranges::find(ops, &load), std::ranges::find(ops, &user) + 1,
                      [&](const Op* op) { return contains_if(*op, disturbs); });
}

/// Whether the tangent at this position goes round unchanged, but for what is added to it.
bool ReversePlan::only_accumulates(const WhileLoop& loop, size_t position) const {
  const std::set<const Value*> sums = analysis::dependent_values(
      loop.op, [](const Op&) { return false; }, [](const Op& op) { return !op.is_structured(); },
      {loop.parameters[position]});
  const auto is_sum = [&](const Value* value) { return sums.contains(value); };
  const auto hands_on = [&](const Op& op, const Values& receivers) {
    return std::ranges::equal(op.operands, receivers, {}, is_sum, is_sum);
  };
  const auto spoils = [&](const Op& op) {
    const auto count = std::ranges::count_if(op.operands, is_sum);
    if (&op == &loop.op) return false;
    if (op.parent == &loop.op.body() && op.opcode == Opcode::Repeat)
      return count != 1 || !is_sum(op.operands[position]);
    if (op.opcode == Opcode::Exit) return !hands_on(op, op.target->results);
    if (op.opcode == Opcode::Repeat) return !hands_on(op, op.parent->parameters);
    if (op.opcode == Opcode::Loop) return !hands_on(op, op.body().parameters);
    return count != 0 && count != (op.opcode == Opcode::Add      ? 1
                                   : op.opcode == Opcode::Select ? 2
                                                                 : 0);
  };
  return !contains_if(loop.op, spoils);
}

bool ReversePlan::can_replay(const WhileLoop& loop) const {
  const bool waits = traits_within(loop.op).has_any(trait::waits);
  std::map<int, std::set<Opcode>> shadow_accesses;
  const auto forbids = [&](const Op& op) {
    if (!is_access(op)) return false;
    if (!is_linear(op))
      return op.has(trait::writes) || (is_undone(op) ? waits : !stays_as_loaded(op));
    for (const int root : order.roots_of(op)) shadow_accesses[root].insert(op.opcode);
    return false;
  };
  if (contains_if(loop.op, forbids)) return false;
  for (const auto& [root, kinds] : shadow_accesses)
    if ((kinds.size() > 1 || kinds.contains(Opcode::Store)) &&
        !order.has_rounds_apart(loop.op, root))
      return false;
  for (size_t at = 0; at < loop.parameters.size(); ++at)
    if (is_linear(loop.parameters[at]) && !only_accumulates(loop, at)) return false;
  return true;
}

std::set<int> ReversePlan::roots_to_undo() const {
  std::set<int> chosen;
  for (int root = 0; root < std::ssize(order.accesses); ++root) {
    double gain = 0;
    bool is_possible = !is_shadow(root);
    for (const Op* op : order.accesses[root]) {
      is_possible &= op->opcode != Opcode::Atomic && order.roots_of(*op).size() == 1 &&
                     !element_of(*op).is_pointer;
      if (op->opcode == Opcode::Store) {
        is_possible &= order.is_local(root) || !is_stored_by_all(*op);
        gain -= weight_of(*op);
      } else if (saved_.contains(op->result()) && analysis::loop_around(*op)) {
        gain += weight_of(*op);
      }
    }
    if (is_possible && gain > 0) chosen.insert(root);
  }
  return chosen;
}

} // namespace ws::derive
