// A gang that ran its whole grid-stride loop alone would jump through memory. So the block's
// threads go round together, for as long as all of them have an element:
//
//   for i in range(start, n, step):        d = 0
//       work(a[i])                    =>   while d < n - the block's highest start:
//                                              barrier; prefetch a[start + d + step]
//                                              work(a[start + d]); d += step
//                                          for i in range(start + d, n, step): work(a[i])
//
// Each thread visits the same elements in the same order. The new barriers cannot hang, since all
// threads make the same number of rounds, none has returned, and none waits for later code. It
// needs a short innermost loop, among `ops_reached_together`, that has only the traits handled
// below.

#include "cpu/tune/grid_stride.h"

#include "analysis/convergence.h"
#include "analysis/dependence.h"
#include "analysis/loops.h"
#include "cpu/tune/block_values.h"
#include "cpu/tune/prefetch.h"
#include "ir/rewriter.h"

namespace ws::cpu {
namespace {

using namespace ir;

/// In the loop.
constexpr Traits handled = trait::solitary | trait::shares;
/// A larger body hides the wait for memory by itself.
constexpr size_t max_body_ops = 120;
constexpr Int128 max_count = Int128{1} << 60;

class LoopFinder {
public:
  explicit LoopFinder(const Function& kernel)
      : kernel_(kernel), from_grid_(analysis::values_from_grid_size(kernel)) {}

  /// Those that every thread reaches, without having waited for another on the way.
  std::map<const Op*, analysis::CountedLoop> find() const {
    std::map<const Op*, analysis::CountedLoop> found;
    for (const Op* op : analysis::ops_reached_together(kernel_)) {
      if (contains_if(*op, [&](const Op& inner) { return inner.target == &kernel_.root(); })) break;
      const std::optional<analysis::CountedLoop> loop =
          op->opcode == Opcode::Loop ? analysis::CountedLoop::of(*op) : std::nullopt;
      if (loop && is_plain(*op, *loop)) found.emplace(op, *loop);
    }
    return found;
  }

private:
  bool is_plain(const Op& op, const analysis::CountedLoop& loop) const {
    size_t size = 0;
    bool is_innermost = true;
    walk(op, [&](const Op& inner) {
      ++size;
      is_innermost &= inner.opcode != Opcode::Loop || &inner == &op;
    });
    const std::vector<Op*>& going_on = loop.test->regions[0]->ops;
    const bool only_tests = loop.tests_nothing_else && loop.test->results.empty() &&
                            going_on.size() == 1 && going_on[0]->target == loop.test;
    return traits_within(op).within(handled) && size <= max_body_ops && is_innermost &&
           only_tests && op.exits.size() == 1 && loop.counter->type == DType::Int64 &&
           from_grid_.contains(loop.step) && contains_if(op, is_indexed_access);
  }

  const Function& kernel_;
  std::set<const Value*> from_grid_;
};

class LoopStepper final : public Rewriter {
public:
  LoopStepper(const Function& source, Builder& builder,
              const std::map<const Op*, analysis::CountedLoop>& loops)
      : Rewriter(source, builder), loops_(loops) {}

private:
  void rewrite(const Op& op) override {
    if (loops_.contains(&op)) return rewrite_loop(op, loops_.at(&op));
    if (stepping_ && is_indexed_access(op))
      prefetch_later(
          b, op, [&](const Value* value) { return lookup(value); },
          [&](const Value* value) { return value == stepping_ ? next_ : nullptr; });
    copy(op);
  }

  void rewrite_loop(const Op& op, const analysis::CountedLoop& loop) {
    const std::set<int64_t> no_slots;
    BlockValues values(source, b, b.function().parameters(), no_slots);
    walk(source.root(), [&](const Op& any) { values.visit(any); });
    const std::optional<Bounds> starts = values.bounds(loop.start);
    Value* stop = values.uniform(loop.stop);
    Value* step = values.uniform(loop.step);
    if (!starts || !stop || !step) return copy(op);
    has_changed = true;

    // If a sum below might overflow, no round is taken together.
    Value* is_moderate = b.bit_and(starts->holds, b.lt(0, step));
    for (Value* count : {starts->low, starts->high, stop, step})
      is_moderate = b.bit_and(is_moderate, b.is_index_below(count, b.int64(max_count)));
    Value* end = b.select(is_moderate, b.sub(stop, starts->high), 0);
    Value* start = lookup(loop.start);

    // The counter's place is taken by its distance from the start, which is the same in all
    // threads.
    Values state = lookup_all(op.operands);
    state[loop.position] = b.int64(0);
    state = b.loop(state, [&](Op& together, const Values& current) {
      b.exit_if(b.le(end, current[loop.position]), together, current);
      b.append(Opcode::Barrier);
      Value* distance = b.assume(current[loop.position], 0, max_count);
      bind_all(op.body().parameters, current);
      bind(loop.counter, b.add(start, distance));
      Values next = rewrite_body(op, loop, step);
      if (!b.is_terminated()) next[loop.position] = b.add(distance, step);
      return next;
    });
    // Without this, each phase of the loop above would get its own copy of the code below.
    b.append(Opcode::Barrier);
    state[loop.position] = b.add(start, b.assume(state[loop.position], 0, 2 * max_count));

    Op* rest = replacement(op) = b.open(Opcode::Loop, state);
    bind_all(op.body().parameters, rest->body().parameters);
    b.inside(rest->body(), [&] { rewrite_ops(op.body()); });
    b.close(*rest);
    bind_all(op.results, rest->results);
  }

  Values rewrite_body(const Op& op, const analysis::CountedLoop& loop, Value* step) {
    stepping_ = loop.counter;
    next_ = b.add(lookup(loop.counter), step);
    for (const Op* inner : op.body().ops) {
      b.location = inner->location;
      if (inner != loop.test && inner->opcode != Opcode::Repeat && !b.is_terminated())
        rewrite(*inner);
    }
    stepping_ = nullptr;
    return b.is_terminated() ? Values{} : lookup_all(*repeated_values(op));
  }

  const std::map<const Op*, analysis::CountedLoop>& loops_;
  const Value* stepping_ = nullptr;
  Value* next_ = nullptr;
};

} // namespace

bool has_steppable_loop(const Function& kernel) { return !LoopFinder(kernel).find().empty(); }

FunctionPtr step_grid_stride_loops(const Function& kernel) {
  const std::map<const Op*, analysis::CountedLoop> loops = LoopFinder(kernel).find();
  return loops.empty() ? nullptr : rewritten_if_changed<LoopStepper>(kernel, loops);
}

} // namespace ws::cpu
