#include "cpu/vectorize/transposes.h"

namespace ws::cpu {
namespace {

using namespace ir;

/// Transposes the squares that the same piece of each register makes.
Values transpose_pieces(const Gang& gang, Values registers) {
  const auto per_piece = static_cast<int>(registers.size());
  const int count = registers[0]->type.lanes;
  for (int round = 1; round < per_piece; round *= 2) {
    Values interleaved;
    for (int at = 0; at < per_piece; ++at) {
      const auto pattern = [&](int lane) {
        const int in_piece = lane % per_piece;
        return lane - in_piece + at % 2 * per_piece / 2 + in_piece / 2 + lane % 2 * count;
      };
      interleaved.push_back(
          gang.permute(registers[at / 2], count, pattern, registers[at / 2 + per_piece / 2]));
    }
    registers = std::move(interleaved);
  }
  return registers;
}

Values row_addresses(Builder& b, Value* first, Value* step, int count) {
  Values rows{first};
  while (std::ssize(rows) < count) rows.push_back(b.offset(rows.back(), step));
  return rows;
}

} // namespace

Values load_columns(const Gang& gang, Type element, Value* first_row, Value* step) {
  const int per_piece = elements_per_piece(element);
  const Values rows = row_addresses(gang.b, first_row, step, gang.lanes_per_register(element));
  Values registers;
  for (int first = 0; first < per_piece; ++first) {
    Values pieces;
    for (int row = first; row < std::ssize(rows); row += per_piece)
      pieces.push_back(gang.b.load(element.with_lanes(per_piece), rows[row]));
    registers.push_back(gang.join(std::move(pieces)));
  }
  return transpose_pieces(gang, std::move(registers));
}

void store_columns(const Gang& gang, const Values& columns, Value* first_row, Value* step) {
  const auto per_piece = static_cast<int>(columns.size());
  const Values rows = row_addresses(gang.b, first_row, step, columns[0]->type.lanes);
  const Values registers = transpose_pieces(gang, columns);
  for (int row = 0; row < std::ssize(rows); ++row) {
    const auto piece = [&](int lane) { return row - row % per_piece + lane; };
    gang.b.store(rows[row], gang.permute(registers[row % per_piece], per_piece, piece));
  }
}

} // namespace ws::cpu
