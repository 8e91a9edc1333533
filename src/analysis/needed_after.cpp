#include "analysis/needed_after.h"

#include <algorithm>
#include <set>

namespace ws::analysis {
namespace {

using namespace ir;

/// Whether `value` has been made whenever `op` starts.
bool is_visible_at(const Value* value, const Op& op) {
  for (const Op* at = &op; at->parent && !value->is_constant(); at = at->enclosing()) {
    if (at->parent != value->region) continue;
    const std::vector<Op*>& ops = at->parent->ops;
    return !value->op || std::ranges::find(ops, value->op) < std::ranges::find(ops, at);
  }
  return false;
}

/// Follows control from an op out through the structured ops around it.
class Search {
public:
  explicit Search(const Op& start) : start_(start) { go_on_after(start); }

  std::vector<const Value*> found;

private:
  void go_on_after(const Op& op) {
    if (!op.parent || !finished_.insert(&op).second) return;
    const std::vector<Op*>& ops = op.parent->ops;
    for (const Op* later : std::span(std::ranges::find(ops, &op) + 1, ops.end())) {
      visit(*later, start_);
      // Its next round makes its own values anew.
      if (later->opcode == Opcode::Repeat)
        for (const Op* again : ops) visit(*again, *op.enclosing());
    }
  }

  /// Notes the uses within `code` of the values that were made before `made_before`.
  void visit(const Op& code, const Op& made_before) {
    walk(code, [&](const Op& op) {
      for (const Value* operand : op.operands)
        if (is_visible_at(operand, made_before) && std::ranges::count(found, operand) == 0)
          found.push_back(operand);
      const auto holds_it = [&](const Region* region) {
        return region->contains(made_before.parent);
      };
      if (op.target &&
          (op.target == &made_before || std::ranges::any_of(op.target->regions, holds_it)))
        go_on_after(*op.target);
    });
  }

  const Op& start_;
  std::set<const Op*> finished_;
};

} // namespace

std::vector<const Value*> needed_after(const Op& op) { return Search(op).found; }

} // namespace ws::analysis
