// Cuts a kernel at its barriers, so that one CPU thread can run each part for all of a block's
// threads before the next part:
//
//   x = a[i]               phase 0:  x = a[i]; Save x; Park for phase 1
//   barrier          =>    phase 1:  x = Restore; a[j] = x
//   a[j] = x
//
// A thread runs the same ops in the same order, and carries over every value that it still needs.
//
// The phase after a barrier is its continuation: the rest of each region around the barrier, from
// the inside out. For a loop, that is the rest of this iteration and then a copy of the whole loop.
// Copying stops at every barrier, so a phase holds only what runs before the next one.

#include "cpu/phases/split_into_phases.h"

#include "ir/errors.h"
#include "ir/rewriter.h"
#include "ir/warps.h"
#include "support/text.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

/// The most ops that are run again after a barrier, to save keeping one value.
constexpr int max_recomputed_ops = 40;

/// Which values a thread has to keep while it waits at a barrier.
class Liveness {
public:
  explicit Liveness(const Function& kernel)
      : intervals_(kernel.value_count()), positions_(kernel.op_count()), ends_(kernel.op_count()),
        costs_(kernel.value_count(), max_recomputed_ops + 1) {
    for (const Value* parameter : kernel.parameters()) costs_[parameter->id] = 0;
    number(kernel.root());
    walk(kernel.root(), [this](const Op& op) { record_uses(op); });
  }

  std::vector<const Value*> kept_at(const Op& barrier) const {
    const int position = positions_[barrier.id];
    std::vector<const Value*> kept;
    for (const Interval& interval : intervals_)
      if (interval.first < position && position < interval.last &&
          costs_[interval.value->id] > max_recomputed_ops)
        kept.push_back(interval.value);
    return kept;
  }

private:
  struct Interval {
    const Value* value = nullptr;
    int first = 0;
    int last = 0;
  };

  void define(const Values& values) {
    for (const Value* value : values) intervals_[value->id] = {value, clock_, clock_};
  }

  void number(const Op& op) {
    positions_[op.id] = ++clock_;
    for (const Region* region : op.regions) {
      define(region->parameters);
      for (const Op* inner : region->ops) number(*inner);
    }
    ends_[op.id] = ++clock_;
    define(op.results);

    // Recomputing keeps positions and indices affine, even where their slots could not be.
    if (!op.is_pure() || op.result()->type.is_float()) return;
    int cost = 1;
    for (const Value* operand : op.operands)
      cost += operand->is_constant() ? 0 : costs_[operand->id];
    costs_[op.result()->id] = std::min(cost, max_recomputed_ops + 1);
  }

  void record_uses(const Op& op) {
    for (const Value* operand : op.operands) {
      if (operand->is_constant()) continue;
      Interval& interval = intervals_[operand->id];
      int last = positions_[op.id];
      // A value from outside a loop is needed again in its next iteration.
      for (const Op* outer = op.enclosing(); outer && positions_[outer->id] > interval.first;
           outer = outer->enclosing())
        if (outer->opcode == Opcode::Loop) last = ends_[outer->id];
      interval.last = std::max(interval.last, last);
    }
  }

  int clock_ = 0;
  std::vector<Interval> intervals_;
  std::vector<int> positions_;
  std::vector<int> ends_;
  std::vector<int> costs_;
};

class PhaseBuilder final : public Rewriter {
public:
  /// `barriers[k]` starts phase k. Those that this phase reaches are added.
  PhaseBuilder(const Function& kernel, Builder& builder, const Liveness& liveness,
               std::vector<const Op*>& barriers)
      : Rewriter(kernel, builder), liveness_(liveness), barriers_(barriers) {}

  void build_after(const Op& barrier) {
    copy_parameters();
    replacement(source.root()) = &b.function().root();
    b.location = barrier.location;
    for (const Value* value : liveness_.kept_at(barrier)) {
      Value* restored = b.emit(Opcode::Restore, value->type, {}, {.imm = value->id});
      if (value->type.is_integral())
        restored = b.assume(restored, value->range.low, value->range.high);
      bind(value, restored_[value] = restored);
    }
    std::vector<const Op*> path;
    for (const Op* op = &barrier; op->parent; op = op->enclosing()) path.push_back(op);
    resume(path);
  }

  Value* lookup(const Value* value) override {
    if (value->is_constant() || is_bound(value)) return Rewriter::lookup(value);
    const Op& op = *value->op;
    return b.emit(op.opcode, value->type, lookup_all(op.operands), op.attributes);
  }

private:
  /// `path` leads from the barrier out to the op whose region is being continued.
  void resume(std::span<const Op* const> path) {
    const Op& op = *path.back();
    const auto inner = path.first(path.size() - 1);
    if (op.opcode == Opcode::Loop) replace_with_scope(op, [&] { resume_loop(op, inner); });
    else if (!inner.empty()) replace_with_scope(op, [&] { resume(inner); });
    const std::vector<Op*>& siblings = op.parent->ops;
    rewrite_ops(*op.parent,
                static_cast<size_t>(std::ranges::find(siblings, &op) - siblings.begin()) + 1);
  }

  void resume_loop(const Op& loop, std::span<const Op* const> inner) {
    Op* iteration = unfinished_iterations_[&loop] = b.open(Opcode::Scope);
    b.inside(iteration->body(), [&] { resume(inner); });
    b.close(*iteration);
    unfinished_iterations_.erase(&loop);
    if (b.is_terminated()) return;

    Op* rest = b.open(Opcode::Loop, iteration->results, loop.imm<Hint>());
    bind_all(loop.body().parameters, rest->body().parameters);
    b.inside(rest->body(), [&] { rewrite_ops(loop.body()); });
    b.close(*rest);
  }

  void rewrite(const Op& op) override {
    if (suspends(op)) return suspend(op);
    const auto unfinished = unfinished_iterations_.find(op.enclosing());
    if (op.opcode != Opcode::Repeat || unfinished == unfinished_iterations_.end()) return copy(op);
    b.exit(*unfinished->second, lookup_all(op.operands));
  }

  void suspend(const Op& barrier) {
    // A value has one slot for all barriers, so one that passes through need not be saved again.
    for (const Value* value : liveness_.kept_at(barrier))
      if (Value* current = lookup(value); current != restored_[value])
        b.append(Opcode::Save, {current}, {.imm = value->id});

    if (std::ranges::find(barriers_, &barrier) == barriers_.end()) barriers_.push_back(&barrier);
    const int64_t phase = std::ranges::find(barriers_, &barrier) - barriers_.begin();
    b.append(Opcode::Park, {b.uint32(1)}, {.imm = phase});
    b.exit(b.function().root());
  }

  const Liveness& liveness_;
  std::vector<const Op*>& barriers_;
  std::map<const Value*, Value*> restored_;
  std::map<const Op*, Op*> unfinished_iterations_;
};

} // namespace

Phases split_into_phases(const Function& kernel) {
  const Liveness liveness(kernel);
  std::vector<const Op*> barriers{nullptr};
  Phases phases;
  phases.push_back({rewritten<PhaseBuilder>(kernel, liveness, barriers)});
  size_t total_ops = 0;
  while (phases.size() < barriers.size()) {
    const Op& barrier = *barriers[phases.size()];
    auto function = std::make_unique<Function>(concat(kernel.name(), ".", phases.size()));
    Builder builder(*function);
    PhaseBuilder(kernel, builder, liveness, barriers).build_after(barrier);
    total_ops += function->op_count();
    if (total_ops > max_kernel_ops)
      throw CompileError(
          barrier.location,
          concat("split at its barriers, the kernel exceeds ", max_kernel_ops, " operations"),
          "Use fewer barriers inside `if` statements.");
    phases.push_back({std::move(function), barrier.has(trait::yields),
                      barrier.imm<YieldKind>() == YieldKind::Join});
  }
  return phases;
}

} // namespace ws::cpu
