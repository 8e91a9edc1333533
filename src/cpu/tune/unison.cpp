// When threads share out a row, they leave the loop at different times, so every round needs a
// mask. But only the last round is ever partly empty, and the others get a copy of the loop:
//
//   for j in range(t, n, 32):         j = t
//       total += a[row, j]      =>    while j < n in the whole gang:
//                                         total += a[row, j]; j += 32
//                                     for j in range(j, n, 32): total += a[row, j]
//
// Each thread runs the same rounds in the same order. It needs a short innermost loop that only its
// first test leaves, with a counter that goes up from lane to lane.

#include "cpu/tune/unison.h"

#include "analysis/loops.h"
#include "ir/rewriter.h"

namespace ws::cpu {
namespace {

using namespace ir;
using analysis::CountedLoop;

constexpr Traits handled = trait::solitary | trait::shares;
constexpr size_t max_body_ops = 100;
/// Each doubles its code.
constexpr int max_loops = 8;

class UnisonPeeler final : public Rewriter {
public:
  UnisonPeeler(const Function& source, Builder& builder, const analysis::Uniformity& uniformity)
      : Rewriter(source, builder), uniformity_(uniformity) {}

private:
  void rewrite(const Op& op) override {
    const std::optional<CountedLoop> loop =
        op.opcode == Opcode::Loop ? CountedLoop::of(op) : std::nullopt;
    if (!loop || !is_worth_a_copy(op, *loop) || ++loops_ > max_loops) return copy(op);
    has_changed = true;
    const Values state = b.loop(lookup_all(op.operands), [&](Op& together, const Values& current) {
      bind_all(op.body().parameters, current);
      for (const Op* inner : op.body().ops) {
        b.location = inner->location;
        if (inner == loop->test) leave_unless_all_go_on(*inner, together, current);
        else if (inner->opcode == Opcode::Repeat) break;
        else copy(*inner);
      }
      return lookup_all(*repeated_values(op));
    });
    Op* rest = replacement(op) = b.open(Opcode::Loop, state, Hint::KeepRolled);
    bind_all(op.body().parameters, rest->body().parameters);
    b.inside(rest->body(), [&] { rewrite_ops(op.body()); });
    b.close(*rest);
    bind_all(op.results, rest->results);
  }

  void leave_unless_all_go_on(const Op& test, Op& together, const Values& current) {
    Value* all_go_on = b.emit(Opcode::AllInGang, DType::Bool, {lookup(test.operands[0])});
    b.exit_if(b.bit_not(all_go_on), together, current);
  }

  bool is_worth_a_copy(const Op& op, const CountedLoop& loop) const {
    size_t size = 0;
    const bool is_plain = !contains_if(op, [&](const Op& inner) {
      const bool leaves = inner.target && inner.target->body().contains(&op.body());
      return ++size > max_body_ops || (inner.opcode == Opcode::Loop && &inner != &op) ||
             (leaves && inner.enclosing() != loop.test);
    });
    const std::vector<Op*>& going_on = loop.test->regions[0]->ops;
    return is_plain && traits_within(op).within(handled) && uniformity_.is_divergent(*loop.test) &&
           uniformity_.shape(loop.counter).stride > 0 &&
           uniformity_.shape(loop.stop).is_uniform() && loop.test->results.empty() &&
           going_on.size() == 1 && going_on[0]->target == loop.test &&
           analysis::max_trips(op).value_or(2) >= 2 && contains_if(op, is_indexed_access);
  }

  const analysis::Uniformity& uniformity_;
  int loops_ = 0;
};

} // namespace

FunctionPtr loop_in_unison(const Function& phase, const analysis::Uniformity& uniformity) {
  return rewritten_if_changed<UnisonPeeler>(phase, uniformity);
}

} // namespace ws::cpu
