#include "passes/tune/grid_stride.h"

#include "ir/dependence.h"
#include "ir/loops.h"
#include "ir/rewriter.h"
#include "ir/warps.h"
#include "passes/tune/block_values.h"
#include "passes/tune/rotate_barriers.h"
#include "passes/tune/streaming.h"

namespace ws::passes {
namespace {

using namespace ir;

/// A larger body hides the wait for memory by itself.
constexpr size_t max_body_ops = 120;
constexpr Int128 max_count = Int128{1} << 60;

class LoopFinder {
public:
  explicit LoopFinder(const Function& kernel)
      : kernel_(kernel),
        from_grid_(dependent_values(
            kernel.root(), [](const Op& op) { return op.opcode == Opcode::GridDim; },
            [](const Op& op) { return op.effect() == Effect::Pure; })) {}

  /// Those that every thread reaches, without having waited for another on the way.
  std::map<const Op*, CountedLoop> find() const {
    std::map<const Op*, CountedLoop> found;
    for (const Op* op : ops_reached_together(kernel_)) {
      if (contains_if(*op, [&](const Op& inner) { return inner.target == &kernel_.root(); })) break;
      const std::optional<CountedLoop> loop =
          op->opcode == Opcode::Loop ? CountedLoop::of(*op) : std::nullopt;
      if (loop && is_plain(*op, *loop)) found.emplace(op, *loop);
    }
    return found;
  }

private:
  bool is_plain(const Op& op, const CountedLoop& loop) const {
    size_t size = 0;
    const auto is_obstacle = [&](const Op& inner) {
      return ++size > max_body_ops || is_warp_op(inner) || inner.opcode == Opcode::Barrier ||
             inner.opcode == Opcode::BarrierCount || inner.opcode == Opcode::GridSync ||
             (inner.opcode == Opcode::Loop && &inner != &op);
    };
    return loop.tests_nothing_else && loop.counter->type == DType::Int64 &&
           from_grid_.contains(loop.step) && op.exits.size() == 1 && loop.test->results.empty() &&
           loop.test->regions[0]->ops.size() == 1 &&
           loop.test->regions[0]->ops[0]->target == loop.test &&
           contains_if(op, is_indexed_access) && !contains_if(op, is_obstacle);
  }

  const Function& kernel_;
  std::set<const Value*> from_grid_;
};

class LoopStepper final : public Rewriter {
public:
  LoopStepper(const Function& source, Builder& builder,
              const std::map<const Op*, CountedLoop>& loops)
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

  void rewrite_loop(const Op& op, const CountedLoop& loop) {
    const std::set<int64_t> no_slots;
    BlockValues values(source, b, b.function().parameters(), no_slots);
    walk(source.root(), [&](const Op& any) { values.visit(any); });
    const std::optional<Bounds> starts = values.bounds(loop.start);
    Value* stop = values.uniform(loop.stop);
    Value* step = values.uniform(loop.step);
    if (!starts || !stop || !step) return copy(op);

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
    // This keeps the rest out of the phases above, which would each get a copy.
    b.append(Opcode::Barrier);
    state[loop.position] = b.add(start, b.assume(state[loop.position], 0, 2 * max_count));

    Op* rest = replacement(op) = b.open(Opcode::Loop, state);
    bind_all(op.body().parameters, rest->body().parameters);
    b.inside(rest->body(), [&] { rewrite_ops(op.body()); });
    b.close(*rest);
    bind_all(op.results, rest->results);
  }

  Values rewrite_body(const Op& op, const CountedLoop& loop, Value* step) {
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

  const std::map<const Op*, CountedLoop>& loops_;
  const Value* stepping_ = nullptr;
  Value* next_ = nullptr;
};

} // namespace

bool has_grid_stride_loop(const Function& kernel) {
  return contains(kernel.root(), Opcode::GridDim) && !LoopFinder(kernel).find().empty();
}

FunctionPtr step_grid_stride_loops(const Function& kernel) {
  const std::map<const Op*, CountedLoop> loops = LoopFinder(kernel).find();
  return rewritten<LoopStepper>(kernel, loops);
}

} // namespace ws::passes
