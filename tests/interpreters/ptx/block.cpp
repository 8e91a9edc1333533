// Runs the warps of one block. As on GPUs from sm_70 on, each lane has its own place in the code.
// Those at the earliest place run together, which brings a warp back together after a branch. Lanes
// that go round a loop which may be polling let the others run first.

#include "interpreters/ptx/meetings.h"

#include <ranges>
#include <utility>

namespace interpreter::ptx {
namespace {

constexpr u64 steps_in_a_turn = 2000;
/// Even lanes that are not seen to poll give way after this many turns.
constexpr u64 turns_before_yielding = 64;

class WarpRunner {
public:
  WarpRunner(const Program& program, Warp state) : warp(std::move(state)), program_(program) {}

  void start(u32 lanes) {
    alive = lanes;
    at_barrier = at_warp_call_ = yielding_ = 0;
    places_.fill(program_.entry);
  }

  u64 take_turn() {
    u64 steps = 0;
    is_overdue_ = ++turns_ % turns_before_yielding == 0;
    while (steps < steps_in_a_turn) {
      if (at_warp_call_ != 0)
        at_warp_call_ &= ~finish_warp_calls(warp, meetings, at_warp_call_, alive);
      const u32 ready = alive & ~at_barrier & ~at_warp_call_;
      if ((ready & ~yielding_) == 0) {
        yielding_ = 0;
        if (ready == 0 || steps > 0) break;
      }
      steps += run_earliest(ready & ~yielding_);
    }
    return steps;
  }

  Warp warp;
  Meetings meetings = {};
  u32 alive = 0;
  u32 at_barrier = 0;

private:
  /// Runs until those lanes branch, wait, or catch up with others.
  u64 run_earliest(u32 ready) {
    u32 first = UINT32_MAX;
    for_each_lane(ready, [&](u32 lane) { first = std::min(first, places_[lane]); });
    u32 group = 0;
    u32 next_occupied = UINT32_MAX;
    for_each_lane(ready, [&](u32 lane) {
      if (places_[lane] == first) group |= 1U << lane;
      else next_occupied = std::min(next_occupied, places_[lane]);
    });

    for (u32 place = first;;) {
      const Instruction& instruction = program_.instructions[place++];
      const u32 lanes = passing_guard(instruction, group);
      if (instruction.step && lanes != 0) run_step(instruction, lanes);
      const bool leaves = instruction.kind != Instruction::Kind::Plain && lanes != 0;
      if (!leaves && place != next_occupied) continue;
      for_each_lane(group, [&](u32 lane) { places_[lane] = place; });
      if (leaves) transfer(instruction, lanes, place);
      return place - first;
    }
  }

  u32 passing_guard(const Instruction& instruction, u32 group) {
    if (!instruction.guard) return group;
    const Warp::Lanes& guards = warp[*instruction.guard];
    u32 holding = 0;
    for_each_lane(group, [&](u32 lane) { holding |= static_cast<u32>(guards[lane] & 1) << lane; });
    return instruction.is_guard_negated ? group & ~holding : holding;
  }

  void run_step(const Instruction& instruction, u32 lanes) {
    if (instruction.may_poll) polling_ |= lanes;
    try {
      instruction.step(warp, lanes);
    } catch (const Fault& fault) {
      throw fault.at(", at `" + instruction.text + "`");
    }
  }

  void transfer(const Instruction& instruction, u32 lanes, u32 next) {
    if (instruction.kind == Instruction::Kind::Exit) {
      alive &= ~lanes;
    } else if (const std::optional<Meeting>& meeting = instruction.meeting) {
      (meeting->is_barrier() ? at_barrier : at_warp_call_) |= lanes;
      for_each_lane(lanes, [&](u32 lane) { meetings[lane] = &*meeting; });
    } else {
      for_each_lane(lanes, [&](u32 lane) { places_[lane] = target_of(instruction, lane); });
      if (places_[std::countr_zero(lanes)] >= next) return;
      yielding_ |= is_overdue_ ? lanes : lanes & polling_;
      polling_ &= ~lanes;
    }
  }

  u32 target_of(const Instruction& instruction, u32 lane) {
    if (!instruction.selector) return instruction.targets[0];
    u64& selector = warp[*instruction.selector][lane];
    if (instruction.kind == Instruction::Kind::Return)
      return static_cast<u32>(std::exchange(selector, 0));
    if (selector >= instruction.targets.size()) refuse("a branch is outside its table");
    return instruction.targets[selector];
  }

  const Program& program_;
  std::array<u32, warp_size> places_ = {};
  u32 at_warp_call_ = 0;
  u32 polling_ = 0;
  u32 yielding_ = 0;
  u64 turns_ = 0;
  bool is_overdue_ = false;
};

class BlockRunner final : public Block {
public:
  BlockRunner(const Program& program, const Launch& launch)
      : program_(program), launch_(launch), parameters_(launch.parameters),
        constants_(program.constants),
        shared_(program.static_shared_bytes + launch.dynamic_shared_bytes) {
    Warp::Lanes unset;
    unset.fill(junk);
    Warp warp{.registers = std::vector(program.register_count, unset),
              .locals = Bytes(round_up(program.local_bytes, 16) * warp_size, junk_byte),
              .frames = Bytes(round_up(program.frame_bytes, 16) * warp_size, junk_byte),
              .shared = shared_,
              .parameters = parameters_,
              .constants = constants_,
              .memory = program.memory};
    for (const auto& [value, literal] : program.literals) warp[literal].fill(value);
    const u64 count = round_up(volume(launch.block), warp_size) / warp_size;
    warps_.reserve(count);
    while (warps_.size() < count) warps_.emplace_back(program, warp);
  }

  void start(const Dim3& position) override {
    std::ranges::fill(shared_, junk_byte);
    u32 first_thread = 0;
    for (WarpRunner& runner : warps_) {
      runner.start(static_cast<u32>(ones(volume(launch_.block) - first_thread)));
      for (const Register address : program_.return_addresses) runner.warp[address].fill(0);
      for (const auto& [name, special] : program_.special_registers)
        for (u32 lane = 0; lane < warp_size; ++lane)
          runner.warp[special][lane] =
              special_register(name, program_, launch_, position, first_thread + lane);
      first_thread += warp_size;
    }
  }

  u64 advance() override {
    u64 steps = 0;
    // The last warp goes first, so that code which counts on their order shows it.
    for (WarpRunner& runner : std::views::reverse(warps_)) steps += runner.take_turn();
    if (!release_barrier() && steps == 0)
      throw Fault(Fault::Kind::Hang, "threads wait for each other at different instructions");
    return steps;
  }

  bool is_finished() const override {
    return std::ranges::all_of(warps_, [](const WarpRunner& runner) { return runner.alive == 0; });
  }

private:
  /// A barrier does not wait for threads that have exited.
  bool release_barrier() {
    if (std::ranges::any_of(warps_, [](const WarpRunner& w) { return w.at_barrier != w.alive; }))
      return false;
    BarrierTally tally;
    for (WarpRunner& runner : warps_) tally.add(runner.warp, runner.meetings, runner.alive);
    for (WarpRunner& runner : warps_)
      tally.give_results(runner.warp, runner.meetings, std::exchange(runner.at_barrier, 0));
    return true;
  }

  const Program& program_;
  const Launch& launch_;
  Bytes parameters_;
  Bytes constants_;
  Bytes shared_;
  std::vector<WarpRunner> warps_;
};

} // namespace

u64 special_register(std::string_view name, const Kernel& kernel, const Launch& launch,
                     const Dim3& block, u32 thread) {
  if (name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z")) {
    const size_t axis = name.back() - 'x';
    const std::string_view vector = name.substr(0, name.size() - 2);
    if (vector == "%tid") return position_of(thread, launch.block)[axis];
    if (vector == "%ntid") return launch.block[axis];
    if (vector == "%ctaid") return block[axis];
    if (vector == "%nctaid") return launch.grid[axis];
  }
  if (name == "%laneid") return thread % warp_size;
  if (name == "%lanemask_lt") return ones(thread % warp_size);
  if (name == "%dynamic_smem_size") return launch.dynamic_shared_bytes;
  if (name == dynamic_shared_start) return kernel.static_shared_bytes;
  refuse("unknown register " + std::string(name));
}

std::unique_ptr<Block> Program::new_block(const Launch& launch) const {
  return std::make_unique<BlockRunner>(*this, launch);
}

} // namespace interpreter::ptx
