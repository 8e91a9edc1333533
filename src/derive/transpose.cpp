// Reverse mode. Each op on tangents is linear, and turns into its transpose:
//
//   dx = da[i]              g = exchange(db[i], 0)
//   dy = dx * slope   =>    g = g * slope
//   db[i] = dy              atomic.add(da[i], g)
//
// A barrier stays a barrier. Between two of them, many threads may read an element, so the addition
// is atomic. Several may store the same value, of which the exchange lets just one take the
// gradient.

#include "derive/transpose.h"

#include "derive/converge_waits.h"
#include "derive/forward_sweep.h"
#include "derive/products.h"
#include "derive/transpose_shuffle.h"
#include "ir/errors.h"
#include "ir/warps.h"

#include <ranges>

namespace ws::derive {
namespace {

using namespace ir;

class Transposer final : public ForwardSweep {
public:
  Transposer(const Function& source, Builder& builder, const ReversePlan& plan,
             const SavedValues& saved, std::span<const int64_t> room, const std::set<int>& owned,
             int64_t block_threads)
      : ForwardSweep(source, builder, plan, saved, room), owned_(owned),
        block_threads_(block_threads), varying_(varying_values(source)),
        gradients_(source.value_count()) {}

  void run() {
    start();
    clear_shadows();
    sweep(ops_of(source.root().body()), Purpose::Save);
    has_run_before = true;
    reverse(ops_of(source.root().body()));
    b.exit(b.function().root());
  }

private:
  void clear_shadows() {
    bool is_any_shared = false;
    for (int root = 0; root < std::ssize(plan.order.accesses); ++root) {
      const auto& memory = plan.order.provenance.allocations[root];
      if (!memory || !plan.is_shadow(root)) continue;
      is_any_shared |= memory->is_shared();
      clear(memory, plan.order.accesses[root]);
    }
    if (is_any_shared) b.append(Opcode::Barrier);
  }

  void clear(const std::shared_ptr<const Allocation>& memory,
             const std::vector<const Op*>& accesses) {
    if (accesses.empty()) return;
    // The narrowest access decides, so that the pieces are aligned and leave nothing over.
    const auto bytes_of = [](const Op* access) { return element_of(*access).bytes(); };
    Type piece = element_of(**std::ranges::min_element(accesses, {}, bytes_of));
    if (memory->element_bytes % piece.bytes() != 0) piece = DType::UInt8;
    const bool is_shared = memory->is_shared();
    const int64_t element = is_shared ? piece.bytes() : memory->element_bytes;
    Value* bytes = memory->count == 0
                       ? b.convert(b.emit(Opcode::DynamicSharedBytes, DType::Int32), DType::Int64)
                       : b.int64(memory->bytes());
    Value* count = b.floor_div(bytes, element);
    Value* stride = is_shared ? b.int64(element) : b.mul(interleave(), element);
    const auto clear_element = [&](const Values& state) {
      const Axis axis{b.assume(state[0], 0, std::max<Int128>(count->range.high - 1, 0)), count,
                      stride};
      for (int64_t at = 0; at < element; at += piece.bytes())
        b.store(b.access(b.offset(b.address(memory), at), {axis}, b.constant(piece, 0)));
      return Values{b.add(axis.index, is_shared ? block_threads_ : 1)};
    };
    emit_while(
        b, {is_shared ? thread_in_block() : b.int64(0)},
        [&](const Values& state) { return b.lt(state[0], count); }, clear_element);
  }

  Value* thread_in_block() { return b.convert(linear_thread(b), DType::Int64); }

  void add_to(const Value* tangent, Value* gradient) {
    if (plan.is_linear(tangent))
      gradients_[tangent->id] = sum_of(b, gradients_[tangent->id], gradient);
  }
  /// Null for zero.
  Value* take(const Value* tangent) { return std::exchange(gradients_[tangent->id], nullptr); }

  template <typename Tangents> Values take_all(const Tangents& tangents) {
    Values all;
    for (const Value* tangent : tangents) {
      Value* gradient = take(tangent);
      all.push_back(gradient ? gradient : b.constant(tangent->type, 0));
    }
    return all;
  }
  template <typename Tangents>
  void add_all(const Tangents& tangents, std::span<Value* const> gradients) {
    auto next = gradients.begin();
    for (const Value* tangent : tangents) add_to(tangent, *next++);
  }

  /// Those of `values` whose `receivers` are tangents.
  Values linear_among(const Values& receivers, const Values& values) const {
    Values found;
    for (size_t at = 0; at < values.size(); ++at)
      if (plan.is_linear(receivers[at])) found.push_back(values[at]);
    return found;
  }

  /// The tangents that the op's regions use from outside.
  ValueSet tangents_entering(const Op& op) const {
    ValueSet found;
    for (const Region* region : op.regions)
      for (const Op* outermost : region->ops)
        walk(*outermost, [&](const Op& inner) {
          for (const Value* operand : inner.operands)
            if (plan.is_linear(operand) && !region->contains(operand->region))
              found.insert(operand);
        });
    return found;
  }

  /// Lets `emit` gather gradients for the tangents anew, and adds what it gives to those they had.
  void gathering(const ValueSet& tangents, const std::function<Values()>& emit) {
    Values before;
    for (const Value* tangent : tangents) before.push_back(take(tangent));
    add_all(tangents, emit());
    add_all(tangents, before);
  }

  void reverse(std::span<Op* const> ops) {
    for (const Op* op : ops | std::views::reverse) {
      if (!plan.has_work(*op)) continue;
      for (const Op* again : plan.recomputed_for(*op)) {
        b.location = again->location;
        copy(*again);
      }
      b.location = op->location;
      if (op->opcode == Opcode::If) reverse_branch(*op);
      else if (op->opcode == Opcode::Loop) reverse_loop(WhileLoop(*op));
      else if (op->opcode == Opcode::BarrierCount) b.append(Opcode::Barrier);
      else if (!plan.is_linear(*op)) copy(*op);
      else if (is_access(*op)) reverse_access(*op);
      else if (Value* gradient = take(op->result())) reverse_arithmetic(*op, gradient);
    }
  }

  void reverse_arithmetic(const Op& op, Value* gradient) {
    const Values& x = op.operands;
    switch (op.opcode) {
    case Opcode::Add: return add_to(x[0], gradient), add_to(x[1], gradient);
    case Opcode::Neg: return add_to(x[0], b.negate(gradient));
    case Opcode::Mul: return add_to(x[0], times_slope(b, gradient, lookup(x[1])));
    case Opcode::Convert: return add_to(x[0], b.convert(gradient, x[0]->type.dtype));
    case Opcode::Select:
      add_to(x[1], b.select(lookup(x[0]), gradient, 0));
      return add_to(x[2], b.select(lookup(x[0]), 0, gradient));
    case Opcode::Shuffle:
      return add_to(x[1], transpose_shuffle(b, op.imm<ShuffleMode>(), lookup(x[2]),
                                            !varying_.contains(x[2]), gradient, block_threads_));
    default: throw InternalError("a tangent is not linear");
    }
  }

  void reverse_access(const Op& op) {
    const Value* tangent = op.opcode == Opcode::Load ? op.result() : op.operands.back();
    Value* gradient = op.opcode == Opcode::Load ? take(tangent) : nullptr;
    if (op.opcode == Opcode::Load && !gradient) return;
    const Values place(op.operands.begin(),
                       op.operands.end() - (op.opcode == Opcode::Load ? 0 : 1));
    Access access = Access::of(Opcode::Load, lookup_all(place));
    access.name = op.attributes.symbol;
    const std::vector<int> roots = plan.order.roots_of(op);
    const bool is_local =
        std::ranges::any_of(roots, [&](int root) { return plan.order.is_local(root); });
    if (is_local &&
        !std::ranges::all_of(roots, [&](int root) { return plan.order.is_local(root); }))
      throw CompileError(op.location,
                         "an array that may or may not be a local one has no derivative in reverse",
                         "Read each array in a branch of its own.");
    const auto update = [&](AtomicKind kind, Value* value) {
      access.value = value;
      Value* old = b.atomic(kind, access);
      old->op->attributes.is_private = std::ranges::all_of(roots, [&](int root) {
        return plan.order.provenance.allocations[root] || owned_.contains(root);
      });
      return old;
    };
    const auto store = [&](Value* value) { access.value = value, b.store(access); };
    Value* zero = b.constant(tangent->type, 0);

    if (op.opcode == Opcode::Load) {
      if (is_local) store(b.add(b.load(tangent->type, access), gradient));
      else update(AtomicKind::Add, gradient);
    } else if (op.opcode == Opcode::Atomic || is_local || !plan.is_linear(tangent)) {
      if (plan.is_linear(tangent)) add_to(tangent, b.load(tangent->type, access));
      if (op.opcode == Opcode::Store) store(zero);
    } else {
      Value* no_bits = b.constant(unsigned_of(tangent->type.dtype), 0);
      add_to(tangent, b.bitcast(update(AtomicKind::Exchange, no_bits), tangent->type.dtype));
    }
  }

  void reverse_branch(const Op& op) {
    const Values given = take_all(linear_among(op.results, op.results));
    const ValueSet entering = tangents_entering(op);
    const auto reverse_arm = [&](const Region* arm) {
      return [&, arm] {
        add_all(linear_among(op.results, results_of(*arm)), given);
        reverse(ops_of(*arm));
        return take_all(entering);
      };
    };
    gathering(entering, [&] {
      return b.branch(lookup(op.operands[0]), reverse_arm(op.regions[0]),
                      reverse_arm(op.regions[1]), op.imm<Hint>());
    });
  }

  void reverse_loop(const WhileLoop& loop) {
    const auto linear = [&](const Values& values) { return linear_among(loop.parameters, values); };
    Values carried = take_all(linear(loop.results));
    const ValueSet entering = tangents_entering(loop.op);
    // Given the sums for the entering tangents, and then the gradients at the round's end. It gives
    // those sums, and the gradients at the round's start.
    const auto reverse_round = [&](std::span<Value* const> state) {
      add_all(entering, state);
      add_all(linear(loop.next), state.subspan(entering.size()));
      reverse(ops_of(loop.op.body()));
      Values sums = take_all(entering);
      return joined(std::move(sums), take_all(linear(loop.parameters)));
    };
    gathering(entering, [&] {
      const Values sums = take_all(entering);
      if (plan.is_replayed(loop.op)) return replay(loop, sums, carried, reverse_round);
      Values state = unwind(loop, joined(sums, carried), reverse_round);
      carried.assign(state.begin() + std::ssize(sums), state.end());
      return state;
    });
    add_all(linear(loop.initial), carried);
  }

  using Round = std::function<Values(std::span<Value* const>)>;

  /// Goes through the rounds in their own order. The carried gradients are the same in all.
  Values replay(const WhileLoop& loop, const Values& sums, const Values& carried,
                const Round& reverse_round) {
    const Values initial = kept(loop.parameters, loop.initial);
    const auto count = std::ssize(initial);
    const auto goes_on = [&](const Values& state) { return start_round(loop, state); };
    const auto next = [&](const Values& state) {
      sweep(loop.body, Purpose::Save);
      Values following = kept(loop.parameters, loop.next);
      Values found = reverse_round(joined({state.begin() + count, state.end() - 1}, carried));
      found.resize(sums.size());
      return joined(std::move(following), found);
    };
    const Values results = emit_while(b, joined(initial, sums), goes_on, next, loop.op.imm<Hint>());
    return {results.begin() + count, results.end() - 1};
  }

  /// Goes through the rounds from the last to the first.
  Values unwind(const WhileLoop& loop, const Values& initial, const Round& reverse_round) {
    const SavedValues::Loop* own = saved.of(loop.op);
    Value* rounds = rounds_of(loop);
    Value* first = own ? first_slot(*own) : nullptr;
    if (own && own->has_cursor) set_cursor(*own, first = b.sub(first, rounds));
    // Threads that start side by side, as in range(lane, n, 32), had better go back side by side.
    const std::optional<Bounds> bounds = Bounds::of(loop);
    const bool is_staggered = bounds && !bounds->start->is_constant() &&
                              bounds->start->range.within(0, max_block_threads);
    Value* span = is_staggered ? rounds_between(b.int64(0), *bounds) : rounds;

    Value* outer_slot = slot;
    const auto run_round = [&](Value* round, const Values& state) {
      restore(loop, round, first);
      return reverse_round(state);
    };
    const auto next = [&](const Values& all) {
      Values state(all.begin(), all.end() - 1);
      Value* round = b.sub(b.sub(span, 1), all.back());
      if (!is_staggered) return run_round(round, state);
      Value* counter = b.add(lookup(bounds->start), b.mul(round, lookup(bounds->step)));
      return b.branch(
          b.lt(counter, lookup(bounds->stop)), [&] { return run_round(round, state); },
          [&] { return state; });
    };
    Values results =
        emit_while(b, initial, [&](const Values& all) { return b.lt(all.back(), span); }, next);
    slot = outer_slot;
    results.pop_back();
    return results;
  }

  void restore(const WhileLoop& loop, Value* round, Value* first) {
    bind(loop.round(), round);
    for (const Value* parameter : loop.parameters)
      if (plan.is_counted_again(parameter))
        bind(parameter, b.add(lookup(loop.initial_of(parameter)),
                              b.mul(b.convert(round, parameter->type.dtype),
                                    lookup(loop.step_of(parameter)))));
    const SavedValues::Loop* own = saved.of(loop.op);
    if (!own) return;
    set_slot(*own, b.add(first, round));
    for (const Value* value : own->values) bind(value, b.load(value->type, place_of(value, *own)));
  }

  const std::set<int>& owned_;
  int64_t block_threads_;
  std::set<const Value*> varying_;
  Values gradients_;
};

} // namespace

FunctionPtr transpose(const Function& kernel, const ReversePlan& plan, const SavedValues& saved,
                      std::span<const int64_t> room, const std::set<int>& owned,
                      int64_t block_threads) {
  auto result = std::make_unique<Function>(kernel.name());
  Builder builder(*result);
  Transposer(kernel, builder, plan, saved, room, owned, block_threads).run();
  return result;
}

} // namespace ws::derive
