#pragma once

#include "ir/builder.h"

#include <optional>
#include <set>

namespace ws::cpu {

/// If `holds` is true at run time, a value lies within [low, high] in all lanes of all gangs, even
/// those that are not active. The bounds are int64.
struct Bounds {
  ir::Value* low;
  ir::Value* high;
  ir::Value* holds;
};

/// Computes, where a builder stands, what can be known of a function's values before it runs for a
/// block. Give it the ops in program order. Nothing that it emits relies on the path to an op.
class BlockValues {
public:
  BlockValues(const ir::Function& source, ir::Builder& builder, const ir::Values& parameters,
              const std::set<int64_t>& uniform_slots);

  void visit(const ir::Op& op);
  /// Call this after what is inside the op.
  void finish(const ir::Op& op);

  /// The value, if it is the same for the whole block; or null.
  ir::Value* uniform(const ir::Value* value) const;
  std::optional<Bounds> bounds(const ir::Value* value) const;
  /// Whether it depends on which block or round this is, and so is seldom near a fixed limit.
  bool moves(const ir::Value* value) const { return known_[value->id].moves; }

  void set_uniform(const ir::Value* value, ir::Value* to) { known_[value->id].uniform = to; }
  void set_same(const ir::Value* value, const ir::Value* as) { known_[value->id] = known_[as->id]; }

private:
  struct Known {
    ir::Value* uniform = nullptr;
    std::optional<Bounds> bounds = {};
    bool moves = false;
  };

  ir::Value* recomputed(const ir::Op& op) const;
  std::optional<Bounds> bounds_of_result(const ir::Op& op) const;
  std::optional<Bounds> combined(ir::Opcode opcode, const Bounds& x, const Bounds& y) const;
  ir::Value* within(const Bounds& bounds, Int128 low, Int128 high) const;

  ir::Builder& b_;
  const std::set<int64_t>& uniform_slots_;
  std::vector<Known> known_;
};

} // namespace ws::cpu
