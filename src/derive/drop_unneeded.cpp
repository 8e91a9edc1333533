// A gradient needs little of what the kernel computes: not its outputs, nor any sum that is only
// added to. Unlike `simplify`, this drops loops, loads and stores too. A store stays if a load that
// stays may follow it.

#include "derive/drop_unneeded.h"

#include "derive/memory_order.h"
#include "derive/structured_rewriter.h"

#include <algorithm>

namespace ws::derive {
namespace {

using namespace ir;

bool only_orders(const Op& op) { return op.has(trait::waits) && op.results.empty(); }

class Needs {
public:
  Needs(const Function& kernel, size_t first_output)
      : order_(kernel), ops_(kernel.op_count()), values_(kernel.value_count()) {
    walk(kernel.root(), [&](const Op& op) {
      const auto is_output = [&](int root) {
        return !order_.provenance.allocations[root] &&
               order_.provenance.roots[root].word >= first_output;
      };
      if (op.opcode == Opcode::Check ||
          (op.has(trait::writes) && std::ranges::any_of(order_.roots_of(op), is_output)))
        need(op);
    });
    settle();
    if (!shares_memory()) return;
    walk(kernel.root(), [&](const Op& op) {
      if (only_orders(op) || op.opcode == Opcode::BarrierCount) need(op);
    });
    settle();
  }

  bool has(const Op& op) const { return ops_[op.id]; }
  bool has(const Value* value) const { return values_[value->id]; }

private:
  /// Whether the order of two threads' needed accesses may matter.
  bool shares_memory() const {
    for (int root = 0; root < std::ssize(order_.accesses); ++root) {
      bool is_written = false;
      bool commutes = true;
      for (const Op* op : order_.accesses[root]) {
        if (!has(*op)) continue;
        is_written |= op->has(trait::writes);
        commutes &= op->opcode == Opcode::Atomic && op->imm<AtomicKind>() == AtomicKind::Max;
      }
      if (is_written && !commutes && !order_.is_local(root)) return true;
    }
    return false;
  }

  void need(const Value* value) {
    if (value->is_constant() || values_[value->id]) return;
    values_[value->id] = true;
    pending_.push_back(value);
  }

  void need(const Op& op) {
    for (const Op* at = &op; at->parent && !ops_[at->id]; at = at->enclosing()) {
      ops_[at->id] = true;
      if (at->opcode == Opcode::Loop) need(WhileLoop(*at).goes_on);
      else
        for (const Value* operand : at->operands) need(operand);
    }
  }

  void settle() {
    while (!pending_.empty()) {
      const Value* value = pending_.back();
      pending_.pop_back();
      need_inputs_of(value);
    }
  }

  void need_inputs_of(const Value* value) {
    const Op& op = value->op ? *value->op : *value->region->owner;
    if (!op.parent) return;
    need(op);
    const Values& all = value->op ? op.results : op.body().parameters;
    const auto at = std::ranges::find(all, value) - all.begin();
    for (const Op* exit : op.exits) need(exit->operands[at]);
    if (op.opcode == Opcode::Loop && value != all.back()) {
      need(op.operands[at]);
      need(op.body().ops.back()->operands[at]);
    }
    if (!is_access(op)) return;
    for (const int root : order_.roots_of(op))
      for (const Op* write : order_.accesses[root])
        if (write->has(trait::writes) && !has(*write) && order_.may_follow(*write, op, root))
          need(*write);
  }

  MemoryOrder order_;
  std::vector<bool> ops_;
  std::vector<bool> values_;
  std::vector<const Value*> pending_;
};

class Dropper final : public StructuredRewriter {
public:
  Dropper(const Function& source, Builder& builder, size_t first_output)
      : StructuredRewriter(source, builder), needs_(source, first_output) {}

private:
  void rewrite(const Op& op) override {
    if (op.is_terminator() || needs_.has(op)) StructuredRewriter::rewrite(op);
  }
  bool keeps(const Value* value) const override { return needs_.has(value); }

  Needs needs_;
};

} // namespace

FunctionPtr drop_unneeded(const Function& kernel, size_t first_output) {
  return rewritten<Dropper>(kernel, first_output);
}

} // namespace ws::derive
