// When each thread walks along its own row, a gang reads a column at a time, one lane after
// another. It is much faster to read the next few columns as short rows, and to transpose those:
//
//   for k in range(n):               for k in range(n):
//       x = a[i, k]           =>         if k is not in the tile: tile = a[gang, k : k + 8].T
//                                        x = tile[k - the tile's first column]
//
// The tile stays inside the rows, and nothing writes to the array, so reading early changes
// nothing.

#include "cpu/vectorize/tiles.h"

#include "analysis/loops.h"
#include "cpu/vectorize/gang.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int columns = 8;
constexpr size_t max_tiles = 8;
/// Shuffles within this many bytes are the cheapest.
constexpr int64_t piece_bytes = 16;

/// Whether it goes up by one in each round of the loop.
bool counts_with(const Value* index, const Op& loop, const Value* counter, int depth = 3) {
  index = analysis::without_assumptions(index);
  const Op* sum = defined_by(index, Opcode::Add);
  if (!sum || depth == 0) return index == counter;
  return std::ranges::any_of(std::array{0, 1}, [&](int side) {
    return analysis::is_invariant(sum->operands[side], loop) &&
           counts_with(sum->operands[1 - side], loop, counter, depth - 1);
  });
}

bool walks_along_rows(const Gang& gang, const Op& op) {
  if (op.opcode != Opcode::Load || op.imm<LoadKind>() != LoadKind::Unchanging ||
      !is_indexed_access(op))
    return false;
  const Op* loop = op.enclosing();
  while (loop && loop->opcode != Opcode::Loop) loop = loop->enclosing();
  const std::optional<analysis::CountedLoop> counted =
      loop ? analysis::CountedLoop::of(*loop) : std::nullopt;
  if (!counted || !counted->step->is(1) || analysis::max_trips(*loop).value_or(columns) < columns)
    return false;
  const Axis last = Access::of(op).axes.back();
  const int64_t bytes = op.result()->type.bytes();
  const auto others = std::span(op.operands).first(op.operands.size() - 3);
  return bytes >= 4 && last.stride->is(bytes) && last.index->range.low >= 0 &&
         last.extent->range.high >= columns && gang.shape(last.index).is_uniform() &&
         gang.shape(op.result()).is_varying && counts_with(last.index, *loop, counted->counter) &&
         std::ranges::all_of(
             others, [&](const Value* value) { return analysis::is_invariant(value, *loop); });
}

} // namespace

void Tiles::prepare(const Function& source) {
  Builder& b = gang_.b;
  walk(source.root(), [&](const Op& op) {
    if (tiles_.size() == max_tiles || !walks_along_rows(gang_, op)) return;
    const Allocation memory{Allocation::Space::Stack, op.result()->type.bytes(),
                            int64_t{columns} * gang_.lanes};
    tiles_.emplace(&op,
                   Tile{std::make_shared<Allocation>(memory), {b, b.int64(0)}, {b, b.int64(0)}});
  });
}

Value* Tiles::load(const Op& op, Value* address, Value* step) const {
  const auto found = tiles_.find(&op);
  if (found == tiles_.end()) return nullptr;
  Builder& b = gang_.b;
  const Tile& tile = found->second;
  const Type element = op.result()->type;
  const Axis last = Access::of(op).axes.back();
  Value* extent = gang_.held(last.extent);
  const Type type = element.with_lanes(gang_.lanes);

  const auto from_tile = [&] {
    const auto offset = [&] { return b.sub(b.bitcast(address, DType::Int64), tile.origin.get()); };
    Value* is_held = b.is_index_below(offset(), b.int64(Int128{columns} * element.bytes()));
    is_held = b.bit_and(is_held, b.eq(b.bit_and(offset(), element.bytes() - 1), 0));
    b.when(b.bit_not(b.bit_and(is_held, b.eq(step, tile.step.get()))), [&] {
      Value* index = b.convert(gang_.held(last.index), DType::Int64);
      Value* back = b.min(b.sub(b.sub(extent, columns), index), 0);
      tile.origin.set(b.add(b.bitcast(address, DType::Int64), b.mul(back, element.bytes())));
      tile.step.set(step);
      // By way of an integer, or else LLVM keeps a pointer to every row up to date in every round.
      fill(tile, element, b.emit(Opcode::Bitcast, Type::pointer(), {tile.origin.get()}), step);
    });
    return Values{b.load(type, b.offset(b.address(tile.columns), b.mul(offset(), gang_.lanes)))};
  };
  return b.branch(b.le(columns, extent), from_tile,
                  [&] { return Values{b.emit(Opcode::LoadStrided, type, {address, step})}; })[0];
}

void Tiles::fill(const Tile& tile, Type element, Value* origin, Value* step) const {
  Builder& b = gang_.b;
  const int count = gang_.lanes_per_register(element);
  const auto per_piece = static_cast<int>(piece_bytes / element.bytes());
  b.count(b.int64(0), gang_.lanes / count, [&](Value* group) {
    Value* first_lane = b.mul(group, count);
    Values rows{b.offset(origin, b.mul(first_lane, step))};
    while (std::ssize(rows) < count) rows.push_back(b.offset(rows.back(), step));
    Value* to = b.offset(b.address(tile.columns), b.mul(first_lane, element.bytes()));
    for (int column = 0; column < columns; column += per_piece) {
      Values pieces;
      for (Value* row : rows)
        pieces.push_back(
            b.load(element.with_lanes(per_piece), b.offset(row, column * element.bytes())));
      const Values found = transposed(element, pieces);
      for (int at = 0; at < per_piece; ++at)
        b.store(b.offset(to, element.bytes() * gang_.lanes * (column + at)), found[at]);
    }
  });
}

/// Gives a register for each column of some short rows. The rows are first laid end to end so that
/// all that is left to do lies within pieces.
Values Tiles::transposed(Type element, const Values& rows) const {
  const auto per_piece = static_cast<int>(piece_bytes / element.bytes());
  const auto count = static_cast<int>(rows.size());
  Values registers;
  for (int first = 0; first < per_piece; ++first) {
    Values pieces;
    for (int row = first; row < count; row += per_piece) pieces.push_back(rows[row]);
    registers.push_back(gang_.join(std::move(pieces)));
  }
  for (int round = 1; round < per_piece; round *= 2) {
    Values interleaved;
    for (int at = 0; at < per_piece; ++at) {
      const auto pattern = [&](int lane) {
        const int in_piece = lane % per_piece;
        return lane - in_piece + at % 2 * per_piece / 2 + in_piece / 2 + lane % 2 * count;
      };
      interleaved.push_back(
          gang_.permute(registers[at / 2], count, pattern, registers[at / 2 + per_piece / 2]));
    }
    registers = std::move(interleaved);
  }
  return registers;
}

} // namespace ws::cpu
