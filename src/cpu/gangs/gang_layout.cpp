#include "cpu/gangs/gang_layout.h"

#include <algorithm>

namespace ws::cpu {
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

ir::Value* extent(ir::Builder& b, int axis) {
  return b.emit(ir::Opcode::BlockDim, DType::Int32, {}, {.imm = axis});
}

/// Exact for operands up to 1024. Vector units cannot divide.
ir::Value* small_quotient(ir::Builder& b, ir::Value* dividend, ir::Value* divisor) {
  constexpr int shift = 20;
  ir::Value* reciprocal = b.floor_div(b.add(divisor, (1 << shift) - 1), divisor);
  return b.assume(b.shr(b.mul(dividend, reciprocal), shift), 0, max_block_threads - 1);
}

} // namespace

GangLayout GangLayout::choose(const Dim3& block, bool needs_whole_warps, int max_lanes) {
  const int64_t line = line_length(block);
  if (max_lanes == 1 || volume(block) == 1) return {{block, 1, line}};
  if (needs_whole_warps) return of_warps(block);
  const int64_t row_length = line >= min_lanes - 1 ? line : volume(block);
  return {{block, lanes_for(row_length, max_lanes), row_length}};
}

GangLayout GangLayout::of_warps(const Dim3& block, int lanes) {
  const int64_t line = line_length(block);
  return {{block, lanes, line % lanes == 0 ? line : volume(block)}};
}

GangLayout GangLayout::along_y(const Dim3& block, int max_lanes) {
  GangLayout layout = choose({block[1], block[0], block[2]}, false, max_lanes);
  layout.block = block;
  layout.is_along_y = true;
  return layout;
}

GangLayout GangLayout::for_many_blocks(BlockFit fit, int max_lanes) {
  return {{{max_block_threads, 1, 1}, max_lanes == 1 ? 1 : warp_size, max_block_threads, fit}};
}

GangLayout GangLayout::joined(int count) const {
  return {{{block[0] * count, 1, 1}, lanes, block[0] * count}, count};
}

GangLayout GangLayout::of_one_block() const {
  if (joined_blocks == 1) return *this;
  return {{{block[0] / joined_blocks, 1, 1}, lanes, row_length / joined_blocks}};
}

GangLayout GangLayout::by_lines() const {
  GangLayout layout = *this;
  if (fit != BlockFit::Exact) layout.lanes = warp_size / 2, layout.pads_lines = true;
  return layout;
}

int GangLayout::lanes_per_line() const {
  const int64_t line = line_length(ordered(block));
  return line >= min_lanes && lanes % line == 0 ? static_cast<int>(line) : lanes;
}

ir::Value* GangLayout::gang(ir::Builder& b) const {
  return b.emit(ir::Opcode::GangIndex, DType::Int32, {}, {.imm = gangs()});
}

ir::Value* GangLayout::lane(ir::Builder& b) const {
  return b.emit(ir::Opcode::GangLane, DType::Int32, {}, {.imm = lanes});
}

ir::Value* GangLayout::coordinate(ir::Builder& b, int axis) const {
  if (fit != BlockFit::Exact) return coordinate_in_any_block(b, axis);
  const Dim3 size = ordered(block);
  if (is_along_y && axis < 2) axis = 1 - axis;
  int64_t threads_per_step = 1;
  for (int lower = 0; lower < axis; ++lower) threads_per_step *= size.at(lower);

  ir::Value* steps = nullptr;
  if (threads_per_step >= row_length) {
    steps = b.floor_div(gang(b), gangs_per_row() * (threads_per_step / row_length));
  } else {
    ir::Value* first = b.mul(b.floor_mod(gang(b), gangs_per_row()), lanes);
    steps = b.floor_div(b.assume(b.add(first, lane(b)), 0, row_length - 1), threads_per_step);
  }
  return b.floor_mod(steps, size.at(axis));
}

ir::Value* GangLayout::coordinate_in_any_block(ir::Builder& b, int axis) const {
  if (is_along_y && axis < 2) axis = 1 - axis;
  const bool has_whole_warps = pads_lines || (fit == BlockFit::WholeWarps && !is_along_y);
  ir::Value* width = extent(b, is_along_y ? 1 : 0);
  ir::Value* line = nullptr;
  if (has_whole_warps) {
    ir::Value* gangs_per_line = b.floor_div(b.add(width, lanes - 1), lanes);
    if (axis == 0) return b.add(b.mul(b.floor_mod(gang(b), gangs_per_line), lanes), lane(b));
    line = b.floor_div(gang(b), gangs_per_line);
  } else {
    ir::Value* thread = b.add(b.mul(gang(b), lanes), lane(b));
    line = small_quotient(b, thread, width);
    if (axis == 0) return b.assume(b.sub(thread, b.mul(line, width)), 0, max_block[0] - 1);
  }
  ir::Value* height = extent(b, is_along_y ? 0 : 1);
  ir::Value* plane = small_quotient(b, line, height);
  if (axis == 2) return plane;
  if (has_whole_warps) return b.floor_mod(line, height);
  return b.assume(b.sub(line, b.mul(plane, height)), 0, max_block[1] - 1);
}

ir::Value* GangLayout::threads(ir::Builder& b) const {
  if (fit == BlockFit::Exact) return b.constant(DType::Int32, volume(block));
  ir::Value* area = b.mul(extent(b, 0), extent(b, 1));
  return b.mul(area, extent(b, 2));
}

ir::Value* GangLayout::occupied_lanes(ir::Builder& b, ir::Value* gang, ir::Value* threads) const {
  if (fit != BlockFit::Exact) {
    ir::Value* empty = b.max(b.sub(b.mul(b.add(gang, 1), lanes), threads), 0);
    return b.shr(full_mask(), b.convert(empty, DType::UInt32));
  }
  const int64_t in_last = row_length - (gangs_per_row() - 1) * lanes;
  ir::Value* is_last = b.eq(b.floor_mod(gang, gangs_per_row()), gangs_per_row() - 1);
  return b.select(is_last, b.uint32((int64_t{1} << in_last) - 1), full_mask());
}

} // namespace ws::cpu
