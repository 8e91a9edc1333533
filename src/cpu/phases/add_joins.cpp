// A phase holds all the code that a thread may run before it next waits. If every wait is inside a
// branch, that is all the rest of the kernel, once for each wait. A join ends those copies:
//
//   if a: barrier                 if a: barrier
//   if b: barrier         =>      if b: barrier
//   ...                           Yield.join
//                                 ...
//
// Threads go on from a join before any other wait ends, so it is as if they had never stopped.

#include "cpu/phases/add_joins.h"

#include "ir/rewriter.h"
#include "ir/warps.h"

namespace ws::cpu {
namespace {

using namespace ir;

/// Each join costs a round of the scheduler, so a kernel with few waits keeps its copies.
constexpr int max_waits_without_joins = 8;
constexpr int waits_per_join = 2;

class Joiner final : public Rewriter {
public:
  using Rewriter::Rewriter;

private:
  void rewrite(const Op& op) override {
    if (!op.is_terminator() && waits_[op.parent] >= waits_per_join) {
      b.append(Opcode::Yield, {}, Attributes::of(YieldKind::Join));
      waits_[op.parent] = 0;
      has_changed = true;
    }
    copy(op);
    int& waits = waits_[op.parent];
    if (suspends(op)) waits = 0;
    else walk(op, [&](const Op& inner) { waits += suspends(inner) ? 1 : 0; });
  }

  /// For each region, the waits that a thread may have passed by since it was last sure to stop.
  std::map<const Region*, int> waits_;
};

int count_passable_waits(const Function& kernel) {
  int count = 0;
  walk(kernel.root(),
       [&](const Op& op) { count += suspends(op) && op.enclosing() != &kernel.root() ? 1 : 0; });
  return count;
}

} // namespace

FunctionPtr add_joins(const Function& kernel) {
  return count_passable_waits(kernel) > max_waits_without_joins
             ? rewritten_if_changed<Joiner>(kernel)
             : nullptr;
}

} // namespace ws::cpu
