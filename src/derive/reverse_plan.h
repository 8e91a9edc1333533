#pragma once

#include "derive/log_old_values.h"
#include "derive/memory_order.h"

namespace ws::derive {

/// Sorted by id, so that the same kernel always gives the same code.
struct ById {
  bool operator()(const ir::Value* a, const ir::Value* b) const { return a->id < b->id; }
};
using ValueSet = std::set<const ir::Value*, ById>;

/// The memory of a linearized kernel that holds tangents.
struct Shadows {
  size_t first_word; ///< The parameters from here on.
  std::vector<std::shared_ptr<const ir::Allocation>> allocations;
};

/// How a linearized kernel, run backwards, gets each of the kernel's own values that it needs.
class ReversePlan {
public:
  ReversePlan(const ir::Function& kernel, const Shadows& shadows, const Undoing& undoing);

  /// Whether it is a tangent.
  bool is_linear(const ir::Value* value) const { return linear_.contains(value); }
  /// Whether the op computes a tangent, or accesses a shadow.
  bool is_linear(const ir::Op& op) const;
  bool is_shadow(int root) const;
  bool undoes(const ir::Op& op) const { return undoing_.stores.contains(&op); }
  /// Whether there is anything in it to do on the way back.
  bool has_work(const ir::Op& op) const { return has_work_[op.id]; }

  /// The ops to run again, in order, before `op` is reversed.
  const std::vector<const ir::Op*>& recomputed_for(const ir::Op& op) const {
    return recomputed_[op.id];
  }
  /// The values to keep from the way forwards: of the region and its branches, but not of its
  /// loops.
  ValueSet saved_in(const ir::Region& region) const;
  /// Whether its rounds can be reversed in any order. Each is then run again, and saves nothing.
  bool is_replayed(const ir::Op& loop) const { return is_replayed_[loop.id]; }
  /// Whether a loop's parameter is to be found from the number of the round.
  bool is_counted_again(const ir::Value* parameter) const {
    return counted_again_.contains(parameter);
  }

  /// The roots of which it would save less to undo the stores than to keep what is loaded.
  std::set<int> roots_to_undo() const;

  const MemoryOrder order;

private:
  bool find_work(const ir::Op& op);
  /// These give what they need from outside.
  ValueSet plan(const ir::Region& region);
  ValueSet plan(const ir::Op& op);
  ValueSet plan_loop(const WhileLoop& loop);
  void provide(const ir::Value* value, const ir::Op& user, ValueSet& outside);

  bool stays_as_loaded(const ir::Op& load) const;
  bool is_undone(const ir::Op& load) const;
  bool can_load_again(const ir::Op& load, const ir::Op& user) const;
  bool can_replay(const WhileLoop& loop) const;
  bool only_accumulates(const WhileLoop& loop, size_t position) const;

  const Shadows& shadows_;
  const Undoing& undoing_;
  std::set<const ir::Value*> linear_;
  std::set<int> undone_;
  std::vector<bool> has_work_;
  std::vector<bool> is_replayed_;
  std::vector<std::vector<const ir::Op*>> recomputed_;
  ValueSet provided_;
  ValueSet saved_;
  ValueSet counted_again_;
};

/// The bounds of a loop, if they are known before it and give its number of rounds.
struct Bounds {
  const ir::Value* start;
  const ir::Value* stop;
  const ir::Value* step;

  static std::optional<Bounds> of(const WhileLoop& loop);
};

} // namespace ws::derive
