#pragma once

#include "ir/ir.h"

#include <optional>

namespace ws::cpu {

/// How the integers of a row function change from one thread of a stretch to the next.
///
/// A stretch is a run of neighbouring threads that decide everything about their positions alike:
/// each test such as `i < n` has one outcome, each `min(i, n)` picks one side, and each `i // w` is
/// one number. Within it, most indices go up by a constant step. Whatever does not, or follows from
/// memory or floats, is opaque.
class Steps {
public:
  /// None if the value is opaque. With a step of 0 it is called fixed.
  using Step = std::optional<int64_t>;

  /// What has to stay the same through a stretch for an op's result to have its step.
  enum class Decision : uint8_t {
    None,
    Widening,   ///< The operand does not wrap.
    Comparison, ///< Its outcome.
    Clamp,      ///< The side that a Min or a Max picks.
    Choice,     ///< A Select picks the operand with the result's step.
    Period,     ///< Which period of a division, a shift or a mask the first operand lies in.
  };

  explicit Steps(const ir::Function& row);

  Step step(const ir::Value* value) const;
  bool is_opaque(const ir::Value* value) const { return !step(value); }
  bool is_fixed(const ir::Value* value) const { return step(value) == 0; }
  Decision decision(const ir::Op& op) const;

  /// Whether an opaque test decides how threads go through this structured op.
  bool is_blind(const ir::Op& op) const { return blind_[op.id]; }
  /// Whether the rounds of a loop can be gone through without opaque values.
  bool can_follow(const ir::Op& loop) const;
  /// Whether this is an access or a Check that is known not to fault once a stretch is planned.
  bool is_proved(const ir::Op& op) const;

private:
  struct Known {
    bool is_set = false;
    Step step = {};
    bool follows_position = false;
    bool follows_rounds = false; ///< It comes from some loop's parameter.

    bool operator==(const Known&) const = default;
  };

  void visit(const ir::Op& op);
  void visit_exit(const ir::Op& exit);
  void visit_pure(const ir::Op& op);
  Step step_of_result(const ir::Op& op) const;
  Step step_of_comparison(const ir::Op& op) const;
  bool counts_in_window(const ir::Value* parameter) const;
  Step step_in_period(const ir::Op& op) const;
  Known known(const ir::Value* value) const;
  void widen(const ir::Value* value, Known with);
  void mark_blind(const ir::Op& op);

  std::vector<Known> values_;
  std::vector<bool> blind_;
  bool changed_ = false;
};

/// Whether an And is taken to keep its first operand's low bits, as `i & (n - 1)` does, rather than
/// to drop them, as `i & bit` does.
bool keeps_low_bits(const ir::Op& mask);

} // namespace ws::cpu
