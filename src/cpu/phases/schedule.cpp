// Joins the phases into the function that the runtime calls:
//
//   phase 0, phase 1     =>   for each block:
//                                 for each gang: phase 0
//                                 while any lane is parked:
//                                     for each gang with lanes that may go on: phase 1
//
// For each phase, a block records which lanes of each gang are parked there. Groups of lanes that
// park at one phase merge, and a thread that has returned is parked nowhere, so it holds nobody up.
// Once nothing is running, the parked lanes become ready: those at joins if there are any,
// else those at other Yields, else those at block barriers. Each phase then runs for the gangs that
// have ready lanes.
//
// In lockstep the masks are known, and one flag for each phase is all that is left of this.

#include "cpu/phases/schedule.h"

#include "cpu/phases/entry_builder.h"

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int64_t mask_bytes = 4;
constexpr size_t max_phases_in_registers = 12;

/// Where one phase stands. The offsets are those of one mask for each gang.
struct Progress {
  Variable has_parked;
  Variable has_ready;
  int64_t parked_offset;
  int64_t ready_offset;
};

/// A value that the whole block agrees on. It has two copies, since the first gang of a phase saves
/// the new value while the others have yet to restore the old one.
struct BlockSlot {
  Variable restored;
  Variable saved;
};

class Scheduler {
public:
  Scheduler(const Phases& phases, const GangLayout& layout, const BlockConvergence& convergence,
            ScheduledKernel& result)
      : phases_(phases), layout_(layout), convergence_(convergence),
        entry_(*phases[0].function, layout, result), b_(entry_.b), end_x_(b_, entry_.end_x) {}

  void build() {
    const int joined = layout_.joined_blocks;
    Value* turns = b_.add(b_.floor_div(b_.sub(b_.sub(entry_.end_x, entry_.first_x), 1), joined), 1);
    b_.count(0, turns, [&](Value* turn) {
      turn_x_ = b_.assume(b_.add(entry_.first_x, b_.mul(turn, joined)), 0, max_grid[0] - 1);
      block_ = entry_.block_at(turn_x_);
      prepare_block();
      run_phase(0);
      if (phases_.size() > 1)
        b_.loop(
            {}, [&](Op& loop, const Values&) { return run_round(loop), Values{}; },
            Hint::KeepRolled);
      if (joined > 1) b_.when(b_.ne(end_x_.get(), entry_.end_x), [&] { entry_.return_faulted(); });
    });
    entry_.finish();
  }

private:
  /// One phase, for one gang.
  class GangRun final : public EntryBuilder::Inliner {
  public:
    GangRun(Scheduler& scheduler, const Function& phase, Value* gang = nullptr,
            Value* mask = nullptr, bool is_interior = false)
        : Inliner(scheduler.entry_, phase, scheduler.block_), scheduler_(scheduler), gang_(gang),
          mask_(mask), is_interior_(is_interior) {}

  private:
    void rewrite(const Op& op) override {

      switch (op.opcode) {
      case Opcode::GangIndex: return bind(op.result(), gang_);
      case Opcode::GangMask: return bind(op.result(), mask_);
      case Opcode::IsInterior: return bind(op.result(), b.boolean(is_interior_));
      case Opcode::Restore: return bind(op.result(), scheduler_.restore(op, gang_));
      case Opcode::Save: return scheduler_.save(op.imm(), gang_, lookup(op.operands[0]));
      case Opcode::Park: return scheduler_.park(op.imm<size_t>(), gang_, lookup(op.operands[0]));
      case Opcode::Fault: return scheduler_.fault(op, gang_, lookup_all(op.operands));
      default: return Inliner::rewrite(op);
      }
    }

    Scheduler& scheduler_;
    Value* gang_;
    Value* mask_;
    bool is_interior_;
  };

  void for_each(int64_t count, const std::function<void(Value*)>& body) {
    b_.count(b_.constant(DType::Int32, 0), count, body);
  }

  /// With many phases the flags stay in memory. In registers, each would be copied at every phase.
  Variable new_flag() {
    if (phases_.size() <= max_phases_in_registers) return {b_, b_.boolean(false)};
    return {b_, b_.boolean(false), entry_.element(entry_.scratch.allocate(1), b_.int64(0), 1)};
  }

  void prepare_block() {
    for (const Phase& phase : phases_) {
      const int64_t bytes = convergence_.is_lockstep ? 0 : layout_.gangs() * mask_bytes;
      progress_.push_back(
          {new_flag(), new_flag(), entry_.scratch.allocate(bytes), entry_.scratch.allocate(bytes)});
      if (bytes > 0) entry_.clear(progress_.back().parked_offset, bytes);
      for (const FunctionPtr* part : {&phase.function, &phase.interior_test, &phase.busy_gangs})
        if (*part) provide_storage(**part);
    }
  }

  void provide_storage(const Function& function) {
    entry_.provide_arrays(function);
    walk(function.root(), [this](const Op& op) { provide_slot(op); });
  }

  void provide_slot(const Op& op) {
    if (op.opcode != Opcode::Restore || block_slots_.contains(op.imm()) ||
        gang_slots_.contains(op.imm()))
      return;
    const Type type = op.result()->type;
    if (convergence_.uniform_slots.contains(op.imm())) {
      Value* zero = b_.constant(type, 0);
      block_slots_.emplace(op.imm(), BlockSlot{Variable(b_, zero), Variable(b_, zero)});
    } else {
      gang_slots_[op.imm()] = entry_.scratch.allocate(type.bytes() * layout_.gangs());
    }
  }

  void run_round(Op& loop) {
    Value* has_joined = b_.boolean(false);
    Value* has_yielded = b_.boolean(false);
    Value* anywhere = b_.boolean(false);
    for (size_t phase = 1; phase < phases_.size(); ++phase) {
      Value* has_parked = progress_[phase].has_parked.get();
      anywhere = b_.bit_or(anywhere, has_parked);
      if (phases_[phase].follows_yield) has_yielded = b_.bit_or(has_yielded, has_parked);
      if (phases_[phase].follows_join) has_joined = b_.bit_or(has_joined, has_parked);
    }
    b_.exit_if(b_.bit_not(anywhere), loop);

    for (size_t phase = 1; phase < phases_.size() && !convergence_.is_lockstep; ++phase)
      release(progress_[phase],
              phases_[phase].follows_join
                  ? b_.boolean(true)
                  : b_.bit_not(phases_[phase].follows_yield ? has_joined : has_yielded));
    for (size_t phase = 1; phase < phases_.size(); ++phase) {
      const Variable& is_due =
          convergence_.is_lockstep ? progress_[phase].has_parked : progress_[phase].has_ready;
      b_.when(is_due.get(), [&] {
        is_due.set(b_.boolean(false));
        run_phase(phase);
      });
    }
  }

  void release(const Progress& progress, Value* may_go) {
    b_.when(b_.bit_and(progress.has_parked.get(), may_go), [&] {
      progress.has_parked.set(b_.boolean(false));
      progress.has_ready.set(b_.boolean(true));
      for_each(layout_.gangs(), [&](Value* gang) {
        Value* parked = entry_.element(progress.parked_offset, gang, mask_bytes);
        b_.store(entry_.element(progress.ready_offset, gang, mask_bytes),
                 b_.load(DType::UInt32, parked));
        b_.store(parked, b_.uint32(0));
      });
    });
  }

  Value* threads() {
    if (layout_.fit == BlockFit::Exact) return layout_.threads(b_);
    const auto [x, y, z] = entry_.block_size;
    return b_.assume(b_.mul(b_.mul(x, y), z), 1, max_block_threads);
  }

  Value* occupied_gangs() {
    if (layout_.fit != BlockFit::Exact)
      return b_.floor_div(b_.add(threads(), layout_.lanes - 1), layout_.lanes);
    if (layout_.joined_blocks == 1) return b_.constant(DType::Int32, layout_.gangs());
    Value* left = b_.assume(b_.sub(end_x_.get(), turn_x_), 0, max_grid[0]);
    return b_.mul(b_.min(left, layout_.joined_blocks), layout_.of_one_block().gangs());
  }

  Value* for_block(const Function& function) {
    return GangRun(*this, function).rewrite_inline(entry_.arguments)[0];
  }

  void run_phase(size_t number) {
    const Phase& phase = phases_[number];
    walk(phase.function->root(), [this](const Op& op) {
      const auto slot =
          op.opcode == Opcode::Restore ? block_slots_.find(op.imm()) : block_slots_.end();
      if (slot != block_slots_.end()) slot->second.restored.set(slot->second.saved.get());
    });
    Value* gangs = occupied_gangs();
    if (phase.busy_gangs) gangs = b_.min(gangs, for_block(*phase.busy_gangs));
    if (!phase.interior_test) return run_gangs(number, gangs, false);
    b_.branch(
        for_block(*phase.interior_test), [&] { return run_gangs(number, gangs, true), Values{}; },
        [&] { return run_gangs(number, gangs, false), Values{}; });
  }

  void run_gangs(size_t phase, Value* count, bool is_interior) {
    all_gangs_ = b_.open(Opcode::Scope);
    b_.inside(all_gangs_->body(), [&] {
      run_each_gang(phase, count, is_interior);
      b_.exit(*all_gangs_);
    });
    b_.close(*all_gangs_);
  }

  void run_each_gang(size_t phase, Value* count, bool is_interior) {
    b_.count(0, count, [&](Value* gang) {
      const auto run = [&](Value* mask) {
        GangRun(*this, *phases_[phase].function, gang, mask, is_interior)
            .rewrite_inline(entry_.arguments);
      };
      if (phase == 0 || convergence_.is_lockstep)
        return run(layout_.occupied_lanes(b_, gang, threads()));
      Value* ready =
          b_.load(DType::UInt32, entry_.element(progress_[phase].ready_offset, gang, mask_bytes));
      b_.when(b_.ne(ready, 0), [&] { run(ready); });
    });
  }

  Value* restore(const Op& op, Value* gang) {
    if (const auto slot = block_slots_.find(op.imm()); slot != block_slots_.end())
      return slot->second.restored.get();
    const Type type = op.result()->type;
    return b_.load(type, entry_.element(gang_slots_.at(op.imm()), gang, type.bytes()));
  }

  /// A slot that no phase restores has no storage.
  void save(int64_t number, Value* gang, Value* value) {
    if (const auto slot = block_slots_.find(number); slot != block_slots_.end())
      slot->second.saved.set(value);
    if (const auto slot = gang_slots_.find(number); slot != gang_slots_.end())
      b_.store(entry_.element(slot->second, gang, value->type.bytes()), value);
  }

  void park(size_t phase, Value* gang, Value* mask) {
    progress_[phase].has_parked.set(b_.boolean(true));
    if (convergence_.is_lockstep) return;
    Value* parked = entry_.element(progress_[phase].parked_offset, gang, mask_bytes);
    b_.store(parked, b_.bit_or(b_.load(DType::UInt32, parked), mask));
  }

  void fault(const Op& op, Value* gang, const Values& operands) {
    const int64_t gangs = layout_.of_one_block().gangs();
    Value* first = b_.mul(b_.floor_mod(gang, gangs), layout_.lanes);
    Value* position = b_.add(first, b_.convert(operands[0], DType::Int32));
    Value* block_x = b_.add(turn_x_, b_.floor_div(gang, gangs));
    entry_.record_fault(op, operands, position, block_x);
    if (layout_.joined_blocks == 1) return entry_.return_faulted();
    // The blocks that were joined in front of this one go on, since a fault of theirs comes first.
    end_x_.set(block_x);
    b_.exit(*all_gangs_);
  }

  const Phases& phases_;
  const GangLayout& layout_;
  const BlockConvergence& convergence_;
  EntryBuilder entry_;
  Builder& b_;
  Variable end_x_;          ///< The first block that is not to run, which a fault lowers.
  Op* all_gangs_ = nullptr; ///< The Scope around the loop over gangs that is being built.
  Value* turn_x_ = nullptr;
  std::array<Value*, 3> block_{};
  std::vector<Progress> progress_;
  std::map<int64_t, BlockSlot> block_slots_;
  std::map<int64_t, int64_t> gang_slots_;
};

} // namespace

ScheduledKernel schedule(const Phases& phases, const GangLayout& layout,
                         const BlockConvergence& convergence) {
  ScheduledKernel result{std::make_unique<Function>(phases[0].function->name())};
  Scheduler(phases, layout, convergence, result).build();
  return result;
}

} // namespace ws::cpu
