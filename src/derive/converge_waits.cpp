// A thread that returns early would start to go backwards while the others still go forwards, and
// their barriers would pair up wrongly. So it keeps them company instead, doing nothing:
//
//   if i < n:                   active = i < n
//       s[t] = a[i]      =>     if active: s[t] = a[i]
//       syncthreads()           syncthreads()
//
// A loop goes on for as long as any thread is active in it. More barriers that all threads take
// change no result. Threads that met from different lines would no longer meet, so that is a fault.

#include "derive/converge_waits.h"

#include "analysis/dependence.h"
#include "derive/structured_rewriter.h"
#include "derive/transpose_shuffle.h"
#include "ir/warps.h"

namespace ws::derive {
namespace {

using namespace ir;

constexpr Traits block_wide = trait::waits_for_block | trait::waits_for_grid;

Traits kind_of(const Op& wait) { return wait.has(block_wide) ? block_wide : trait::waits_for_warp; }

class WaitConverger final : public StructuredRewriter {
public:
  WaitConverger(const Function& source, Builder& builder, int64_t block_threads)
      : StructuredRewriter(source, builder), block_threads_(block_threads),
        varying_(varying_values(source)) {}

  void run() {
    copy_parameters();
    active_ = b.boolean(true);
    for (const Traits kind : {block_wide, trait::waits_for_warp}) {
      const auto is_missable = [&](const Op& op) { return op.has(kind) && can_be_passed_by(op); };
      if (!contains_if(source.root(), is_missable)) continue;
      Value* flag =
          b.address(std::make_shared<const Allocation>(Allocation{Allocation::Space::Local, 1}));
      (kind == block_wide ? missed_barrier_ : missed_warp_call_).emplace(b, b.boolean(false), flag);
    }
    rewrite_all(ops_of(source.root().body()));
    b.exit(b.function().root());
  }

private:
  bool diverges(const Op& op) const {
    return varying_.contains(op.opcode == Opcode::If ? op.operands[0] : WhileLoop(op).goes_on);
  }

  /// Whether a thread may miss this wait, and come to another of its kind instead.
  bool can_be_passed_by(const Op& wait) const {
    const auto has_rival = [&](const Op* op) { return traits_within(*op).has_any(kind_of(wait)); };
    bool is_missed = false;
    for (const Op* at = &wait; at->parent; at = at->enclosing()) {
      const Op& outer = *at->enclosing();
      const std::vector<Op*>& ops = at->parent->ops;
      if (is_missed && (outer.opcode == Opcode::Loop ||
                        std::any_of(std::ranges::find(ops, at) + 1, ops.end(), has_rival)))
        return true;
      if (!outer.parent || !diverges(outer)) continue;
      is_missed = true;
      for (const Region* arm : outer.regions)
        if (arm != at->parent && std::ranges::any_of(arm->ops, has_rival)) return true;
    }
    return false;
  }

  template <typename Emit> void with_active(Value* active, const Emit& emit) {
    Value* outer = std::exchange(active_, active);
    emit();
    active_ = outer;
  }

  void rewrite(const Op& op) override {
    if (op.has(trait::waits)) return wait(op);
    if (op.is_structured() && traits_within(op).has_any(trait::waits)) {
      if (!diverges(op)) return StructuredRewriter::rewrite(op);
      return op.opcode == Opcode::If ? take_both_arms(op) : loop_together(WhileLoop(op));
    }
    if (active_->is(1)) return StructuredRewriter::rewrite(op);
    // An idle thread's values break any promise.
    if (op.opcode == Opcode::Assume) return bind(op.result(), lookup(op.operands[0]));
    if (op.is_pure()) return copy(op);
    const auto run = [&] {
      with_active(b.boolean(true), [&] { StructuredRewriter::rewrite(op); });
      return lookup_all(op.results);
    };
    bind_all(op.results, b.branch(active_, run, [&] { return zeros_like(b, op.results); }));
  }

  Values selected(Value* condition, Values yes, const Values& no) {
    for (size_t at = 0; at < yes.size(); ++at) yes[at] = b.select(condition, yes[at], no[at]);
    return yes;
  }

  void take_both_arms(const Op& op) {
    Value* condition = lookup(op.operands[0]);
    with_active(b.bit_and(active_, condition), [&] { rewrite_all(ops_of(*op.regions[0])); });
    with_active(b.bit_and(active_, b.bit_not(condition)),
                [&] { rewrite_all(ops_of(*op.regions[1])); });
    bind_all(op.results, selected(condition, lookup_all(results_of(*op.regions[0])),
                                  lookup_all(results_of(*op.regions[1]))));
  }

  Value* whole_warp() { return b.uint32(~uint32_t{0}); }
  Value* lanes_with(Value* truth) {
    return b.emit(Opcode::Ballot, DType::UInt32, {whole_warp(), truth});
  }
  Value* threads_with(Value* truth) { return b.emit(Opcode::BarrierCount, DType::Int32, {truth}); }

  void loop_together(const WhileLoop& loop) {
    const bool is_block_wide = traits_within(loop.op).has_any(block_wide);
    const size_t count = loop.parameters.size();
    const auto start = [&](const Values& state, Value* active) {
      bind_all(loop.parameters, {state.begin(), state.begin() + static_cast<ptrdiff_t>(count)});
      with_active(active, [&] { rewrite_all(loop.head); });
    };
    // The parameters are followed by whether this thread goes on, and whether any does.
    const auto with_votes = [&](Values state, Value* active) {
      start(state, active);
      Value* own = b.bit_and(active, lookup(loop.goes_on));
      return joined(std::move(state),
                    {own, b.ne(is_block_wide ? threads_with(own) : lanes_with(own), 0)});
    };
    const auto next = [&](const Values& state) {
      Value* own = state[count];
      bind(loop.round(), state.back());
      start(state, own);
      with_active(own, [&] { rewrite_all(loop.body); });
      return with_votes(selected(own, lookup_all(loop.next), state), own);
    };
    const auto goes_on = [&](const Values& state) { return state[count + 1]; };
    bind_loop_results(loop,
                      emit_while(b, with_votes(lookup_all(loop.initial), active_), goes_on, next));
  }

  /// Whether the threads that are active here wait for this one too.
  Value* is_awaited(const Op& op) {
    if (op.has(block_wide)) return b.ne(threads_with(active_), 0);
    Value* present = lanes_with(active_);
    Value* first = b.convert(b.emit(Opcode::TrailingZeros, DType::UInt32, {present}), DType::Int32);
    Value* lane = lane_in_warp(b);
    Value* members =
        b.emit(Opcode::Shuffle, DType::UInt32,
               {whole_warp(), lookup(op.operands[0]), b.select(b.eq(present, 0), lane, first)},
               Attributes::of(ShuffleMode::Index));
    return b.bit_and(b.ne(present, 0),
                     b.ne(b.bit_and(b.shr(members, b.convert(lane, DType::UInt32)), 1), 0));
  }

  void wait(const Op& op) {
    if (const auto& missed = op.has(block_wide) ? missed_barrier_ : missed_warp_call_) {
      b.check(b.bit_not(b.bit_and(active_, missed->get())), FaultKind::Meeting);
      if (can_be_passed_by(op))
        missed->set(b.bit_or(missed->get(), b.bit_and(b.bit_not(active_), is_awaited(op))));
    }
    Values operands = lookup_all(op.operands);
    if (op.opcode == Opcode::BarrierCount) operands[0] = b.bit_and(active_, operands[0]);
    if (!is_warp_call(op)) return copy_with(op, operands);
    Value* members = std::exchange(operands[0], whole_warp());
    copy_with(op, operands);
    if (op.opcode == Opcode::Shuffle && block_threads_ % warp_size != 0) {
      // Slopes are computed from a value even where the kernel ignores it.
      Value* from = shuffle_source(b, op.imm<ShuffleMode>(), lane_in_warp(b), operands[2]);
      bind(op.result(),
           b.select(b.lt(from, lanes_in_warp(b, block_threads_)), lookup(op.result()), 0));
    }
    if (op.opcode != Opcode::Ballot && op.opcode != Opcode::Match) return;
    if (!active_->is(1)) members = b.bit_and(members, lanes_with(active_));
    bind(op.result(), b.bit_and(lookup(op.result()), members));
  }

  int64_t block_threads_;
  std::set<const Value*> varying_;
  Value* active_ = nullptr;
  /// Whether others waited for this thread while it was idle. That is right only if it has
  /// returned.
  std::optional<Variable> missed_barrier_;
  std::optional<Variable> missed_warp_call_;
};

} // namespace

std::set<const Value*> varying_values(const Function& kernel) {
  std::set<const Value*> found;
  const auto is_source = [](const Op& op) { return op.has(trait::names_thread) || !op.is_pure(); };
  walk(kernel.root(), [&](const Op& op) {
    if (op.opcode == Opcode::Loop) found.insert(op.results.begin(), op.results.end());
  });
  // Threads that have left a loop keep their own last values.
  for (size_t known = -1; known != found.size();) {
    known = found.size();
    found = analysis::dependent_values(kernel.root(), is_source, std::mem_fn(&Op::is_pure), found);
    walk(kernel.root(), [&](const Op& op) {
      if (op.opcode == Opcode::Loop && found.contains(WhileLoop(op).goes_on))
        found.insert(op.body().parameters.begin(), op.body().parameters.end());
    });
  }
  return found;
}

FunctionPtr converge_waits(const Function& kernel, int64_t block_threads) {
  auto result = std::make_unique<Function>(kernel.name());
  Builder builder(*result);
  WaitConverger(kernel, builder, block_threads).run();
  return result;
}

} // namespace ws::derive
