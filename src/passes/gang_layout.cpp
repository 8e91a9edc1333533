#include "passes/gang_layout.h"

#include <algorithm>

namespace ws::passes {
namespace {

constexpr int min_lanes = 4;

/// The extent of the first axis that has more than one thread.
int64_t line_length(const Dim3& block) {
  const auto* found = std::ranges::find_if(block, [](int64_t extent) { return extent > 1; });
  return found == block.end() ? 1 : *found;
}

/// The widest gang that leaves at most a quarter more lanes empty than the narrowest would.
int lanes_for(int64_t row_length, int max_lanes) {
  const auto padded = [&](int lanes) { return (row_length + lanes - 1) / lanes * lanes; };
  const int narrowest = row_length <= min_lanes ? min_lanes : 2 * min_lanes;
  int lanes = max_lanes;
  while (lanes > narrowest && 4 * padded(lanes) > 5 * padded(narrowest)) lanes /= 2;
  return lanes;
}

} // namespace

GangLayout GangLayout::choose(const Dim3& block, bool needs_whole_warps, int max_lanes) {
  const int64_t line = line_length(block);
  if (max_lanes == 1 || volume(block) == 1) return {block, 1, line};
  if (needs_whole_warps) return of_warps(block);
  const int64_t row_length = line >= min_lanes - 1 ? line : volume(block);
  return {block, lanes_for(row_length, max_lanes), row_length};
}

GangLayout GangLayout::of_warps(const Dim3& block) {
  const int64_t line = line_length(block);
  return {block, warp_size, line % warp_size == 0 ? line : volume(block)};
}

int GangLayout::lanes_per_line() const {
  const int64_t line = line_length(block);
  return line >= min_lanes && lanes % line == 0 ? static_cast<int>(line) : lanes;
}

Dim3 GangLayout::thread_at(int64_t position) const {
  const int64_t padded_row = gangs_per_row() * lanes;
  const int64_t thread = position / padded_row * row_length + position % padded_row;
  return {thread % block[0], thread / block[0] % block[1], thread / (block[0] * block[1])};
}

ir::Value* GangLayout::gang(ir::Builder& b) const {
  return b.emit(ir::Opcode::GangIndex, DType::Int32, {}, {.imm = gangs()});
}

ir::Value* GangLayout::lane(ir::Builder& b) const {
  return b.emit(ir::Opcode::GangLane, DType::Int32, {}, {.imm = lanes});
}

ir::Value* GangLayout::coordinate(ir::Builder& b, int axis) const {
  int64_t threads_per_step = 1;
  for (int lower = 0; lower < axis; ++lower) threads_per_step *= block.at(lower);

  ir::Value* steps = nullptr;
  if (threads_per_step >= row_length) {
    steps = b.floor_div(gang(b), gangs_per_row() * (threads_per_step / row_length));
  } else {
    ir::Value* first = b.mul(b.floor_mod(gang(b), gangs_per_row()), lanes);
    steps = b.floor_div(b.assume(b.add(first, lane(b)), 0, row_length - 1), threads_per_step);
  }
  return b.floor_mod(steps, block.at(axis));
}

ir::Value* GangLayout::occupied_lanes(ir::Builder& b, ir::Value* gang) const {
  const int64_t in_last = row_length - (gangs_per_row() - 1) * lanes;
  ir::Value* is_last = b.eq(b.floor_mod(gang, gangs_per_row()), gangs_per_row() - 1);
  return b.select(is_last, b.uint32((int64_t{1} << in_last) - 1), full_mask());
}

} // namespace ws::passes
