// When each thread walks along its own row, a gang reads a column at a time, one lane after
// another. It is much faster to read the next few columns as short rows, and to transpose those:
//
//   for k in range(n):               for k in range(n):
//       x = a[i, k]           =>         if k is not in the tile: tile = a[gang, k : k + 8].T
//                                        x = tile[k - the tile's first column]
//
// If the same rows will be walked along again, the tile is a panel: it keeps its columns, and the
// next gang finds them. The tile stays inside the rows, and nothing writes to the array, so reading
// early changes nothing.

#include "cpu/vectorize/tiles.h"

#include "analysis/loops.h"
#include "cpu/vectorize/transposes.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;
using analysis::loop_around;

constexpr int64_t panel_columns = 1024;
constexpr size_t max_tiles = 8;
constexpr int64_t word_bytes = 8;

/// How many are read at a time.
int columns_of(Type element) { return std::max(8, elements_per_piece(element)); }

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

bool keeps_its_row(const Op& load, const Op* loop) {
  const auto others = std::span(load.operands).first(load.operands.size() - 3);
  return loop && std::ranges::all_of(others, [&](const Value* value) {
           return analysis::is_invariant(value, *loop);
         });
}

bool walks_along_rows(const Gang& gang, const Op& op) {
  if (op.opcode != Opcode::Load || op.imm<LoadKind>() != LoadKind::Unchanging ||
      !is_indexed_access(op))
    return false;
  const Op* loop = loop_around(op);
  const Type element = op.result()->type;
  const int columns = columns_of(element);
  const std::optional<analysis::CountedLoop> counted =
      loop ? analysis::CountedLoop::of(*loop) : std::nullopt;
  if (!counted || !counted->step->is(1) || analysis::max_trips(*loop).value_or(columns) < columns)
    return false;
  const Axis last = Access::of(op).axes.back();
  return can_transpose(gang, element) && last.stride->is(element.bytes()) &&
         last.index->range.low >= 0 && last.extent->range.high >= columns &&
         gang.shape(last.index).is_uniform() && gang.shape(op.result()).is_varying &&
         counts_with(last.index, *loop, counted->counter) && keeps_its_row(op, loop);
}

} // namespace

void Tiles::prepare(const Function& source, bool lines_share_rows) {
  using Space = Allocation::Space;
  Builder& b = gang_.b;
  walk(source.root(), [&](const Op& op) {
    if (tiles_.size() == max_tiles || !walks_along_rows(gang_, op)) return;
    const bool is_panel = lines_share_rows || keeps_its_row(op, loop_around(*loop_around(op)));
    const Allocation memory{is_panel ? Space::Shared : Space::Stack, op.result()->type.bytes(),
                            (is_panel ? panel_columns : columns_of(op.result()->type)) *
                                gang_.lanes};
    const auto saved =
        is_panel ? std::make_shared<Allocation>(Allocation{Space::Shared, word_bytes, 3, true})
                 : nullptr;
    const auto word = [&](int at) {
      return Variable(b, saved ? b.load(DType::Int64, b.offset(b.address(saved), at * word_bytes))
                               : b.int64(0));
    };
    tiles_.emplace(&op, Tile{std::make_shared<Allocation>(memory),
                             saved,
                             word(0),
                             word(1),
                             word(2),
                             {b, b.int64(0)},
                             {b, b.int64(0)}});
  });
}

void Tiles::enter(const Op& loop) const {
  if (tiles_.empty()) return;
  walk(loop, [&](const Op& op) {
    if (const auto found = tiles_.find(&op); found != tiles_.end() && loop_around(op) == &loop)
      found->second.end.set(gang_.b.int64(0));
  });
}

Value* Tiles::load(const Op& op, Value* address, Value* step) const {
  const auto found = tiles_.find(&op);
  if (found == tiles_.end()) return nullptr;
  Builder& b = gang_.b;
  const Tile& tile = found->second;
  const Type type = op.result()->type.with_lanes(gang_.lanes);
  const Axis last = Access::of(op).axes.back();
  Value* index = b.convert(gang_.held(last.index), DType::Int64);
  Value* columns_at = b.address(tile.columns);

  const auto refresh = [&] {
    const auto copy_one_column = [&] {
      b.store(columns_at, b.emit(Opcode::LoadStrided, type, {address, step}));
      tile.place_of_zero.set(b.mul(index, -type.bytes()));
      remember(tile, b.int64(0), step, b.int64(0));
      return Values{};
    };
    b.branch(
        b.le(columns_of(type.scalar()), gang_.held(last.extent)),
        [&] { return find_column(tile, op, b.bitcast(address, DType::Int64), step), Values{}; },
        copy_one_column);
  };
  b.when(b.le(tile.end.get(), index), refresh, Hint::Unlikely);
  return b.load(type,
                b.offset(columns_at, b.add(tile.place_of_zero.get(), b.mul(index, type.bytes()))));
}

void Tiles::find_column(const Tile& tile, const Op& op, Value* address, Value* step) const {
  Builder& b = gang_.b;
  const int64_t bytes = op.result()->type.bytes();
  const auto offset = [&] { return b.sub(address, tile.origin.get()); };
  Value* is_held = b.is_index_below(offset(), tile.filled.get());
  is_held = b.bit_and(is_held, b.eq(b.bit_and(offset(), bytes - 1), 0));
  b.when(b.bit_not(b.bit_and(is_held, b.eq(step, tile.step.get()))),
         [&] { extend(tile, op, address, step); });

  Value* index = b.convert(gang_.held(Access::of(op).axes.back().index), DType::Int64);
  tile.place_of_zero.set(b.mul(b.sub(offset(), b.mul(index, bytes)), gang_.lanes));
  // Rows that are a progression only in the active lanes may be another in the next round.
  const auto is_varying = [&](const Value* value) { return gang_.shape(value).is_varying; };
  if (std::ranges::none_of(op.operands, is_varying))
    tile.end.set(b.add(index, b.floor_div(b.sub(tile.filled.get(), offset()), bytes)));
}

void Tiles::remember(const Tile& tile, Value* origin, Value* step, Value* filled) const {
  tile.origin.set(origin);
  tile.step.set(step);
  tile.filled.set(filled);
  Builder& b = gang_.b;
  const std::array words{origin, step, filled};
  for (int at = 0; tile.saved && at < std::ssize(words); ++at)
    b.store(b.offset(b.address(tile.saved), at * word_bytes), words.at(at));
}

/// Makes the tile hold the column at `address`. A panel starts afresh unless that is its next one.
void Tiles::extend(const Tile& tile, const Op& op, Value* address, Value* step) const {
  Builder& b = gang_.b;
  const Type element = op.result()->type;
  const int columns = columns_of(element);
  const Axis last = Access::of(op).axes.back();
  Value* index = b.convert(gang_.held(last.index), DType::Int64);
  Value* back = b.min(b.sub(b.sub(gang_.held(last.extent), columns), index), 0);
  Value* first = b.add(address, b.mul(back, element.bytes()));
  Value* origin = first;
  if (tile.saved) {
    Value* filled = tile.filled.get();
    Value* follows =
        b.bit_and(b.eq(b.sub(address, tile.origin.get()), filled), b.eq(step, tile.step.get()));
    Value* has_room = b.le(filled, (panel_columns - columns) * element.bytes());
    origin = b.select(b.bit_and(follows, has_room), tile.origin.get(), first);
  }
  remember(tile, origin, step, b.add(b.sub(first, origin), columns * element.bytes()));
  // By way of an integer, or else LLVM keeps a pointer to every row up to date in every round.
  fill(b.offset(b.address(tile.columns), b.mul(b.sub(first, origin), gang_.lanes)), element,
       b.emit(Opcode::Bitcast, Type::pointer(), {first}), step);
}

void Tiles::fill(Value* columns_at, Type element, Value* origin, Value* step) const {
  Builder& b = gang_.b;
  const int count = gang_.lanes_per_register(element);
  b.count(b.int64(0), gang_.lanes / count, [&](Value* group) {
    Value* first_lane = b.mul(group, count);
    Value* first_row = b.offset(origin, b.mul(first_lane, step));
    Value* to = b.offset(columns_at, b.mul(first_lane, element.bytes()));
    for (int column = 0; column < columns_of(element);)
      for (Value* found :
           load_columns(gang_, element, b.offset(first_row, column * element.bytes()), step))
        b.store(b.offset(to, element.bytes() * gang_.lanes * column++), found);
  });
}

} // namespace ws::cpu
