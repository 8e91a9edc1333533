// Joins the phases into one kernel for AMD, in which a lane that waits lets the others run.
//
// Each lane keeps the number of the phase that it waits for, and all go round one loop together:
//
//   waits_for = phase_0()
//   while any lane of the wavefront waits:
//     if any lane waits at a Yield:  make the posted warp calls; those that are served may go
//     else:                              barrier; all may go
//     if may_go and waits_for == 1:  waits_for = phase_1()
//     if may_go and waits_for == 2:  waits_for = phase_2()
//
// These are the CPU's rules, so the results are the CPU's. Every wait now happens where the whole
// wavefront is active. A lane that has returned stays in the loop: if it left, LLVM would put off
// its last stores, such as the one that frees a lock, until the loop had ended.

#include "gpu/schedule_wavefronts.h"

#include "ir/rewriter.h"
#include "ir/warps.h"

namespace ws::gpu {
namespace {

using namespace ir;

/// No lane waits for the first phase, so its number stands for having returned.
constexpr int64_t returned = 0;

using Slots = std::map<int64_t, Variable>;

class PhaseRun final : public Rewriter {
public:
  PhaseRun(const Function& phase, Builder& builder, const Slots& slots, const Variable& waits_for)
      : Rewriter(phase, builder), slots_(slots), waits_for_(waits_for) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Restore) bind(op.result(), slots_.at(op.imm()).get());
    else if (op.opcode == Opcode::Park) waits_for_.set(b.constant(DType::Int32, op.imm()));
    else if (op.opcode != Opcode::Save) copy(op);
    else if (slots_.contains(op.imm())) slots_.at(op.imm()).set(lookup(op.operands[0]));
  }

  const Slots& slots_;
  const Variable& waits_for_;
};

class Scheduler {
public:
  Scheduler(const cpu::Phases& phases, const Mailbox* mailbox, Function& result)
      : phases_(phases), mailbox_(mailbox), b_(result),
        waits_for_(b_, b_.constant(DType::Int32, returned)) {}

  void build() {
    for (const cpu::Phase& phase : phases_)
      walk(phase.function->root(), [&](const Op& op) {
        if (op.opcode == Opcode::Restore)
          slots_.try_emplace(op.imm(), b_, b_.constant(op.result()->type, 0));
      });
    if (mailbox_) mailbox_->clear(b_);
    run_phase(0);
    b_.loop(
        {}, [&](Op& loop, const Values&) { return run_round(loop), Values{}; }, Hint::KeepRolled);
    b_.exit(b_.function().root());
  }

private:
  Value* in_any_lane(Value* holds) { return b_.emit(Opcode::AnyInWavefront, DType::Bool, {holds}); }
  Value* all_lanes() { return b_.uint32(UINT32_MAX); }
  Value* ballot(Value* holds) {
    return b_.emit(Opcode::Ballot, DType::UInt32, {all_lanes(), holds});
  }

  Value* read_lane(Value* value, Value* lane) {
    return b_.emit(Opcode::Shuffle, value->type, {all_lanes(), value, lane},
                   Attributes::of(ShuffleMode::Index));
  }

  void run_phase(size_t number) {
    waits_for_.set(b_.constant(DType::Int32, returned));
    PhaseRun(*phases_[number].function, b_, slots_, waits_for_)
        .rewrite_inline(b_.function().parameters());
  }

  void run_round(Op& loop) {
    Value* phase = waits_for_.get();
    b_.exit_if(b_.bit_not(in_any_lane(b_.ne(phase, returned))), loop);
    Value* has_yielded = b_.boolean(false);
    for (size_t number = 1; number < phases_.size(); ++number)
      if (phases_[number].follows_yield) has_yielded = b_.bit_or(has_yielded, b_.eq(phase, number));

    const auto pass_yields = [&] {
      b_.append(Opcode::SyncWarp, {all_lanes()});
      return Values{mailbox_ ? make_posted_calls(has_yielded) : has_yielded};
    };
    const auto pass_barrier = [&] { return b_.append(Opcode::Barrier), Values{b_.boolean(true)}; };
    Value* may_go = b_.branch(in_any_lane(has_yielded), pass_yields, pass_barrier)[0];
    Value* due = b_.select(may_go, phase, returned);
    for (size_t number = 1; number < phases_.size(); ++number)
      b_.when(b_.eq(due, number), [&] { run_phase(number); });
  }

  /// A call is served unless a lane of its mask is at another Yield. Lanes that have returned,
  /// or that stand at a barrier, will not come. Returns whether this lane may go on.
  Value* make_posted_calls(Value* has_yielded) {
    Value* is_calling = mailbox_->read(b_, Mailbox::IsCalling);
    Value* mask = mailbox_->read(b_, Mailbox::Mask);
    Value* present = b_.bit_and(mask, ballot(has_yielded));
    Value* is_held_up = b_.bit_and(
        is_calling, b_.ne(b_.bit_and(present, callers_with_mask(is_calling, mask)), present));
    // If no lane of the warp gets on, none ever will.
    Value* is_stuck = b_.eq(ballot(b_.bit_and(has_yielded, b_.bit_not(is_held_up))), 0);
    Value* stays = b_.bit_and(is_held_up, b_.bit_not(is_stuck));

    Value* offered = mailbox_->read(b_, Mailbox::Offered);
    mailbox_->write(b_, Mailbox::Fetched, read_lane(offered, mailbox_->read(b_, Mailbox::Source)));
    mailbox_->write(b_, Mailbox::Votes, b_.bit_and(present, ballot(b_.ne(offered, 0))));
    mailbox_->write(b_, Mailbox::IsStuck, is_stuck);
    mailbox_->write(b_, Mailbox::IsCalling, stays);
    return b_.bit_and(has_yielded, b_.bit_not(stays));
  }

  /// The calling lanes that have posted this lane's mask. It takes a round for each distinct one.
  Value* callers_with_mask(Value* is_calling, Value* mask) {
    const auto take_first_mask = [&](Op& loop, const Values& state) {
      Value* left = state[0];
      b_.exit_if(b_.bit_not(in_any_lane(b_.ne(left, 0))), loop, {state[1]});
      Value* first =
          b_.convert(b_.emit(Opcode::TrailingZeros, DType::UInt32, {left}), DType::Int32);
      Value* is_same = b_.eq(mask, read_lane(mask, b_.bit_and(first, warp_size - 1)));
      Value* same = ballot(b_.bit_and(is_calling, is_same));
      return Values{b_.bit_and(left, b_.bit_not(same)), b_.select(is_same, same, state[1])};
    };
    return b_.loop({ballot(is_calling), b_.uint32(0)}, take_first_mask, Hint::KeepRolled)[0];
  }

  const cpu::Phases& phases_;
  const Mailbox* mailbox_;
  Builder b_;
  Variable waits_for_;
  Slots slots_;
};

} // namespace

FunctionPtr schedule_wavefronts(const cpu::Phases& phases, const Mailbox* mailbox) {
  FunctionPtr result = with_parameters_of(*phases[0].function);
  Scheduler(phases, mailbox, *result).build();
  return result;
}

} // namespace ws::gpu
