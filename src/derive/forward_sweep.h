#pragma once

#include "derive/saved_values.h"
#include "derive/structured_rewriter.h"

namespace ws::derive {

/// Runs a linearized kernel without its tangents, and saves what the plan asks for.
class ForwardSweep : public StructuredRewriter {
public:
  /// `room` has the rounds of each open loop.
  ForwardSweep(const ir::Function& source, ir::Builder& builder, const ReversePlan& plan,
               const SavedValues& saved, std::span<const int64_t> room);

  /// The kernel that only finds the most rounds of each open loop in any thread. Its last
  /// parameters are an int64 array for them.
  void emit_counting_kernel();

protected:
  enum class Purpose : uint8_t { Compute, Save, Count };

  void start();
  void sweep(std::span<ir::Op* const> ops, Purpose purpose);
  bool keeps(const ir::Value* value) const override { return !plan.is_linear(value); }
  ir::Value* rounds_between(ir::Value* start, const Bounds& bounds);
  /// How often a loop went round.
  ir::Value* rounds_of(const WhileLoop& loop);
  /// The slot of a loop's first round. For one with a cursor, this is where that stands.
  ir::Value* first_slot(const SavedValues::Loop& loop);
  void set_cursor(const SavedValues::Loop& loop, ir::Value* slot) {
    cursors_.at(loop.open_index).set(slot);
  }
  void set_slot(const SavedValues::Loop& loop, ir::Value* index) {
    slot = b.assume(index, 0, saved.slots_of(loop, room_) - 1);
  }
  ir::Access place_of(const ir::Value* value, const SavedValues::Loop& loop);
  /// The factor in the strides of local arrays.
  ir::Value* interleave();

  const ReversePlan& plan;
  const SavedValues& saved;
  ir::Value* slot = nullptr;   ///< Of the current round of the innermost loop that saves.
  bool has_run_before = false; ///< So its checks have passed.

private:
  void rewrite(const ir::Op& op) override;
  void rewrite_branch(const ir::Op& op);
  void rewrite_loop(const WhileLoop& loop);
  void reset_cursors_in(const ir::Op& loop);
  ir::Variable new_counter();

  std::span<const int64_t> room_;
  bool interleaves_;
  Purpose purpose_ = Purpose::Compute;
  std::vector<ir::Variable> cursors_;
  std::vector<ir::Variable> most_rounds_;
  std::map<const ir::Value*, std::shared_ptr<const ir::Allocation>> arrays_;
};

} // namespace ws::derive
