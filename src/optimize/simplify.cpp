// Drops what nothing needs, and turns small branches into selects. Since it copies through a
// builder, it also folds constants and shares equal values:
//
//   unused = x * 3
//   y = x + 1 if c else x     =>   t = x + 1
//   if true: a[0] = y              a[0] = select(c, t, x)
//
// Only pure ops are run ahead of their branch, and those can neither trap nor be seen. An op with
// an effect is always kept, and so are a loop and an indexed load, which may hang or fault.

#include "optimize/simplify.h"

#include "analysis/usage.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::optimize {
namespace {

using namespace ir;

constexpr int max_speculated_ops = 12;
constexpr int max_rounds = 4;

bool is_cheap(const Op& op) { return op.is_pure() && !op.has(trait::is_slow); }

/// A few ops on vectors are many instructions, which a branch that is seldom taken is there to
/// save.
bool spares_vector_work(const Op& branch) {
  return branch.imm<Hint>() != Hint::None && (defined_by(branch.operands[0], Opcode::AllInGang) ||
                                              contains_if(branch, [](const Op& op) {
                                                return !op.results.empty() &&
                                                       op.result()->type.is_vector();
                                              }));
}

class Simplifier final : public Rewriter {
public:
  Simplifier(const Function& source, Builder& builder)
      : Rewriter(source, builder), usage_(source) {}

  Value* lookup(const Value* value) override { return Rewriter::lookup(usage_.origin(value)); }

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Exit) {
      b.exit(*replacement(*op.target), lookup_needed(op.target->results, op.operands));
    } else if (op.opcode == Opcode::Repeat) {
      b.repeat(lookup_needed(op.parent->parameters, op.operands));
    } else if (!op.is_terminator() && !usage_.is_needed(op)) {
      return;
    } else if (op.opcode == Opcode::Assume) {
      rewrite_assume(op);
    } else if (op.is_structured()) {
      rewrite_structured(op);
    } else if (op.opcode != Opcode::Check || !lookup(op.operands[0])->is(1)) {
      copy(op);
    }
  }

  /// The replacements of those `given` values whose `receivers` are needed.
  Values lookup_needed(const Values& receivers, const Values& given) {
    return lookup_kept(receivers, given,
                       [this](const Value* value) { return usage_.is_needed(value); });
  }

  void bind_needed(const Values& receivers, const Values& kept) {
    bind_kept(receivers, kept, [this](const Value* value) { return usage_.is_needed(value); });
  }

  void rewrite_assume(const Op& op) {
    Value* value = lookup(op.operands[0]);
    // Out of its branch, the promise would no longer hold.
    if (speculation_depth_ == 0)
      value = b.assume(value, usage_.origin(op.operands[1])->range.low,
                       usage_.origin(op.operands[2])->range.high);
    bind(op.result(), value);
  }

  void rewrite_structured(const Op& op) {
    if (op.opcode == Opcode::Loop) {
      Values initial = lookup_needed(op.body().parameters, op.operands);
      if (repeated_values(op)) return rebuild(op, Opcode::Loop, std::move(initial), op.regions);
      bind_needed(op.body().parameters, initial);
    }
    if (op.opcode != Opcode::If) return rewrite_as_scope(op, op.body());

    Value* condition = lookup(op.operands[0]);
    if (condition->is_constant())
      return rewrite_as_scope(op, *op.regions[condition->is(1) ? 0 : 1]);
    int budget = max_speculated_ops;
    if (can_speculate(op, budget)) return speculate(op, condition);
    rebuild(op, Opcode::If, {condition}, op.regions);
  }

  void rebuild(const Op& op, Opcode opcode, Values operands, const std::vector<Region*>& regions) {
    const Hint hint = opcode == op.opcode ? op.imm<Hint>() : Hint::None;
    Op* twin = replacement(op) = b.open(opcode, std::move(operands), hint);
    for (size_t at = 0; at < regions.size(); ++at) {
      bind_needed(regions[at]->parameters, twin->regions[at]->parameters);
      b.inside(*twin->regions[at], [&] { rewrite_ops(*regions[at]); });
    }
    b.close(*twin);
    bind_needed(op.results, twin->results);
  }

  /// `region` is the only one of `op` that runs, and it runs once.
  void rewrite_as_scope(const Op& op, Region& region) {
    const auto leaves_early = [&](const Op* exit) {
      return exit->parent != &region && region.contains(exit->parent);
    };
    if (std::ranges::any_of(op.exits, leaves_early))
      return rebuild(op, Opcode::Scope, {}, {&region});
    bind_needed(op.results, splice(op, region));
  }

  /// Emits the region's ops in line. Returns what its last op gives to `op`, if anything.
  Values splice(const Op& op, const Region& region) {
    for (const Op* inner : region.ops) {
      if (b.is_terminated()) break;
      if (inner->target == &op) return lookup_needed(op.results, inner->operands);
      b.location = inner->location;
      rewrite(*inner);
    }
    return {};
  }

  bool can_speculate(const Op& branch, int& budget) const {
    if (spares_vector_work(branch)) return false;
    for (const Region* arm : branch.regions) {
      if (arm->ops.back()->target != &branch) return false;
      for (const Op* op : arm->ops) {
        if (op == arm->ops.back() || !usage_.is_needed(*op)) continue;
        if (--budget < 0) return false;
        if (op->opcode == Opcode::If ? !can_speculate(*op, budget) : !is_cheap(*op)) return false;
      }
    }
    return true;
  }

  void speculate(const Op& branch, Value* condition) {
    ++speculation_depth_;
    Values chosen = splice(branch, *branch.regions[0]);
    const Values otherwise = splice(branch, *branch.regions[1]);
    --speculation_depth_;
    for (size_t at = 0; at < chosen.size(); ++at)
      chosen[at] = b.select(condition, chosen[at], otherwise[at]);
    bind_needed(branch.results, chosen);
  }

  analysis::Usage usage_;
  int speculation_depth_ = 0;
};

} // namespace

FunctionPtr simplify(const Function& function) {
  // What one round folds, the next finds dead.
  size_t size = function.op_count();
  FunctionPtr result = rewritten<Simplifier>(function);
  for (int round = 1; round < max_rounds && result->op_count() < size; ++round) {
    size = result->op_count();
    result = rewritten<Simplifier>(*result);
  }
  return result;
}

} // namespace ws::optimize
