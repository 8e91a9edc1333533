// Joins a kernel's planner and bodies into the function that the runtime calls:
//
//   for each segment, which is some blocks that lie side by side:
//       for each line of those blocks:
//           while the line has threads left:
//               plan a stretch, and run it in whole gangs and then in smaller, partial ones
//               if that has not worked well: run a gang of a block
//
// After a fault, the other lines still run for the blocks before it, since a fault of theirs comes
// first.

#include "cpu/rows/schedule_rows.h"

#include "cpu/phases/entry_builder.h"
#include "cpu/rows/positions.h"

namespace ws::cpu {
namespace {

using namespace ir;

/// Planning costs more than it saves for a stretch of fewer threads.
constexpr int short_stretch = 8;
/// An edge makes a few short stretches. After more, planning pauses for 2, 4, ... 512 threads.
constexpr int tolerated_short_stretches = 6;
constexpr int max_pause_bits = 9;

/// One of the functions, for one gang.
class GangRun final : public EntryBuilder::Inliner {
public:
  using OnFault = std::function<void(const Op& fault, const Values& operands)>;

  using Inliner::Inliner;

  Value* gang = nullptr;
  Value* mask = nullptr;
  OnFault on_fault;

private:
  void rewrite(const Op& op) override {
    switch (op.opcode) {
    case Opcode::GangIndex: return bind(op.result(), gang);
    case Opcode::GangMask: return bind(op.result(), mask);
    case Opcode::Fault: return on_fault(op, lookup_all(op.operands));
    default: return Inliner::rewrite(op);
    }
  }
};

class RowScheduler {
public:
  RowScheduler(const Rows& rows, const Function& block_gang, const GangLayout& layout,
               ScheduledKernel& result)
      : rows_(rows), block_gang_(block_gang), layout_(layout), entry_(block_gang, layout, result),
        b_(entry_.b), axis_(layout.is_along_y ? 1 : 0), end_(b_, b_.int64(0)) {}

  void build() {
    entry_.provide_arrays(block_gang_);
    entry_.provide_arrays(*rows_.whole_gang);
    if (rows_.partial_gang) entry_.provide_arrays(*rows_.partial_gang);
    const auto run_segments = [&](Op& loop, const Values& turn) {
      b_.exit_if(b_.le(entry_.end_x, turn[0]), loop);
      turn_ = b_.assume(turn[0], 0, max_grid[0] - 1);
      return Values{b_.add(turn_, run_segment())};
    };
    b_.loop({entry_.first_x}, run_segments, Hint::KeepRolled);
    entry_.finish();
  }

private:
  Value* wide(Value* value) { return b_.convert(value, DType::Int64); }
  Value* narrow(Value* value) { return b_.convert(value, DType::Int32); }

  Value* extent(int axis) {
    return layout_.fit == BlockFit::Exact ? b_.constant(DType::Int32, layout_.block.at(axis))
                                          : entry_.block_size.at(axis);
  }

  /// Returns how many blocks it took.
  Value* run_segment() {
    block_ = entry_.block_at(turn_);
    Value* blocks =
        b_.min(b_.sub(entry_.end_x, turn_), b_.max(b_.floor_div(rows_.segment, extent(axis_)), 1));
    if (layout_.is_along_y) blocks = b_.min(blocks, b_.sub(entry_.grid[1], block_[1]));
    first_ = b_.mul(wide(block_.at(axis_)), wide(extent(axis_)));
    Value* end = b_.add(first_, wide(b_.mul(blocks, extent(axis_))));
    end_.set(end);
    b_.count(0, b_.mul(extent(1 - axis_), extent(2)), [&](Value* line) { run_line(line); });
    b_.when(b_.ne(end_.get(), end), [&] { entry_.return_faulted(); }, Hint::Unlikely);
    return blocks;
  }

  void run_line(Value* line) {
    line_ = line;
    Value* across = b_.floor_mod(line, extent(1 - axis_));
    Value* depth = b_.floor_div(line, extent(1 - axis_));
    Value* end = end_.get();
    const Variable short_stretches(b_, b_.int64(0));
    const Variable pause_end(b_, first_);
    const auto advance = [&](Op& loop, const Values& carried) {
      line_loop_ = &loop;
      b_.exit_if(b_.le(end, carried[0]), loop);
      Value* position = b_.assume(carried[0], 0, max_grid[0] * max_block_threads);
      const auto by_stretch = [&] {
        Value* next = b_.add(position, wide(run_stretch({position, nullptr, across, depth}, end)));
        Value* count = b_.select(b_.lt(b_.sub(next, position), short_stretch),
                                 b_.add(short_stretches.get(), 1), 0);
        short_stretches.set(count);
        Value* bits = b_.min(b_.sub(count, tolerated_short_stretches), max_pause_bits);
        pause_end.set(b_.select(b_.lt(0, bits), b_.add(next, b_.shl(1, bits)), next));
        return Values{next};
      };
      Value* may_plan = b_.bit_and(b_.le(pause_end.get(), position), has_aligned_gangs());
      Value* next = b_.branch(may_plan, by_stretch, [&] { return Values{position}; })[0];
      return b_.branch(
          b_.eq(next, position), [&] { return Values{run_block_gang(position)}; },
          [&] { return Values{next}; }, Hint::Unlikely);
    };
    b_.loop({first_}, advance, Hint::KeepRolled);
  }

  Value* has_aligned_gangs() {
    if (!rows_.may_fault) return b_.boolean(true);
    return b_.eq(b_.floor_mod(extent(axis_), rows_.lanes), 0);
  }

  Values arguments_with(const RowParameters& row) const {
    Values all = entry_.arguments;
    std::ranges::copy(row.all(), std::back_inserter(all));
    return all;
  }

  /// Returns how many threads it ran.
  Value* run_stretch(RowParameters row, Value* end) {
    const int lanes = rows_.lanes;
    const auto run = [&](const Function& function, Value* count, Value* done) {
      GangRun gang(entry_, function, block_);
      gang.mask = lowest_lanes(count);
      gang.on_fault = [&](const Op& op, const Values& operands) {
        fault(op, operands, b_.add(row.position, wide(done)));
      };
      row.done = done;
      return gang.rewrite_inline(arguments_with(row));
    };
    Value* zero = b_.constant(DType::Int32, 0);
    Value* all = b_.constant(DType::Int32, lanes);
    Value* left = narrow(b_.assume(b_.sub(end, row.position), 1, max_stretch));
    Value* length = b_.min(run(*rows_.planner, all, zero)[0], left);

    // The last gang may overlap the one before, instead of leaving some threads over.
    Value* in_whole_gangs = rows_.can_repeat_threads ? b_.select(b_.lt(length, lanes), zero, length)
                                                     : b_.bit_and(length, -lanes);
    b_.count(0, b_.floor_div(b_.add(in_whole_gangs, lanes - 1), lanes), [&](Value* gang) {
      Value* done = b_.mul(gang, lanes);
      run(*rows_.whole_gang, all,
          rows_.can_repeat_threads ? b_.min(done, b_.sub(length, lanes)) : done);
    });
    if (!rows_.partial_gang) return in_whole_gangs;

    const int few = rows_.partial_lanes;
    Value* rest = b_.assume(b_.sub(length, in_whole_gangs), 0, lanes - 1);
    b_.count(0, b_.floor_div(b_.add(rest, few - 1), few), [&](Value* gang) {
      Value* done = b_.add(in_whole_gangs, b_.mul(gang, few));
      run(*rows_.partial_gang, b_.assume(b_.min(b_.sub(length, done), few), 1, few), done);
    });
    return length;
  }

  Value* lowest_lanes(Value* count) {
    return b_.shr(UINT32_MAX, b_.convert(b_.sub(warp_size, count), DType::UInt32));
  }

  /// A thread's place in the segment.
  struct Place {
    Value* blocks_before;
    Value* along;    ///< Its threadIdx along the row.
    Value* in_gangs; ///< As gang * lanes + lane.
  };

  Place place_of(Value* position) {
    Value* offset = narrow(b_.assume(b_.sub(position, first_), 0, max_stretch - 1));
    Value* along = b_.floor_mod(offset, extent(axis_));
    Value* padded = b_.bit_and(b_.add(extent(axis_), layout_.lanes - 1), -layout_.lanes);
    return {b_.floor_div(offset, extent(axis_)), along, b_.add(b_.mul(line_, padded), along)};
  }

  /// Runs this thread, and those after it in its gang and line. Returns the next position.
  Value* run_block_gang(Value* position) {
    const Place place = place_of(position);
    Value* lane = b_.floor_mod(place.in_gangs, layout_.lanes);
    Value* count = b_.assume(
        b_.min(b_.sub(layout_.lanes, lane), b_.sub(extent(axis_), place.along)), 1, layout_.lanes);
    std::array<Value*, 3> block = block_;
    block.at(axis_) =
        b_.assume(b_.add(block.at(axis_), place.blocks_before), 0, max_grid.at(axis_) - 1);

    GangRun run(entry_, block_gang_, block);
    run.gang = b_.assume(b_.floor_div(place.in_gangs, layout_.lanes), 0, layout_.gangs() - 1);
    run.mask = b_.assume(b_.shl(lowest_lanes(count), b_.convert(lane, DType::UInt32)), 1,
                         layout_.full_mask());
    run.on_fault = [&](const Op& op, const Values& operands) {
      fault(op, operands, b_.sub(position, wide(lane)));
    };
    run.rewrite_inline(entry_.arguments);
    return b_.add(position, wide(count));
  }

  void fault(const Op& op, const Values& operands, Value* position_of_lane_0) {
    Value* position = b_.add(position_of_lane_0, wide(operands[0]));
    const Place place = place_of(position);
    // The host does not know that code for many blocks pads their lines.
    Value* in_block =
        layout_.pads_lines ? b_.add(b_.mul(line_, extent(axis_)), place.along) : place.in_gangs;
    entry_.record_fault(op, operands, in_block, b_.add(turn_, place.blocks_before));
    end_.set(b_.sub(position, wide(place.along)));
    b_.exit(*line_loop_);
  }

  const Rows& rows_;
  const Function& block_gang_;
  const GangLayout& layout_;
  EntryBuilder entry_;
  Builder& b_;
  int axis_;

  // The segment and the line that are being built.
  Value* turn_ = nullptr;
  std::array<Value*, 3> block_{};
  Value* first_ = nullptr;
  Variable end_; ///< The first position that is not to run, which a fault lowers.
  Value* line_ = nullptr;
  Op* line_loop_ = nullptr;
};

} // namespace

ScheduledKernel schedule_rows(const Rows& rows, const Function& block_gang,
                              const GangLayout& layout) {
  ScheduledKernel result{std::make_unique<Function>(block_gang.name())};
  RowScheduler(rows, block_gang, layout, result).build();
  return result;
}

} // namespace ws::cpu
