#include "analysis/polling.h"

#include "analysis/dependence.h"

namespace ws::analysis {
namespace {

using namespace ir;

/// Whether a branch decides more than which stores are made.
bool steers(const Op& branch) {
  const auto jumps_out = [&](const Op& op) {
    return op.target && op.target != &branch && op.target->body().contains(branch.parent);
  };
  return !branch.results.empty() || contains_if(branch, jumps_out);
}

} // namespace

bool may_be_polling(const Op& op, const std::vector<int>& uses) {
  return op.has(trait::orders | trait::sleeps) ||
         (op.has(trait::shares) && uses[op.result()->id] > 0);
}

bool is_polling_loop(const Op& op, const std::vector<int>& uses) {
  if (op.opcode != Opcode::Loop ||
      !contains_if(op, [&](const Op& inner) { return may_be_polling(inner, uses); }))
    return false;
  const std::set<const Value*> read = loaded_values(op);
  return contains_if(op, [&](const Op& inner) {
    return inner.opcode == Opcode::If && read.contains(inner.operands[0]) && steers(inner);
  });
}

} // namespace ws::analysis
