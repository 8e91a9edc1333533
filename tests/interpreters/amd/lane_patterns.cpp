// Reading another lane by a pattern that is part of the instruction: DPP, and `ds_swizzle_b32`.
// With either, a lane that is not active gives 0.

#include "interpreters/amd/statement.h"

#include <utility>

namespace interpreter::amd {
namespace {

using SourceLane = std::function<u32(u32)>;
using Register = std::array<u32, max_lanes>;

constexpr u32 row_lanes = 16;

Register permuted(const Wave& wave, const Register& values, const SourceLane& source_of) {
  Register result{};
  for_each_lane(wave.active(), [&](u32 lane) {
    if (const u32 source = source_of(lane); has_bit(wave.active(), source))
      result[lane] = values[source];
  });
  return result;
}

SourceLane take_dpp_pattern(Statement& s) {
  if (const std::optional<std::string> list = s.take("quad_perm"))
    return [list](u32 lane) { return lane / 4 * 4 + (list->at(1 + 2 * (lane % 4)) - '0'); };
  if (const auto mask = static_cast<u32>(s.take_number("row_xmask")))
    return [mask](u32 lane) { return lane ^ mask; };
  if (const auto count = static_cast<u32>(s.take_number("row_ror")))
    return [count](u32 lane) { return lane / row_lanes * row_lanes + (lane - count) % row_lanes; };
  refuse("unknown DPP pattern");
}

/// From such as `swizzle(SWAP,4)` or `swizzle(BITMASK_PERM,"ppi01")`.
SourceLane swizzle_pattern(const std::string& text) {
  const size_t comma = text.find(',');
  const std::string mode = text.substr(0, comma);
  if (mode == "swizzle(SWAP" || mode == "swizzle(REVERSE") {
    const u32 group = std::stoul(text.substr(comma + 1));
    return
        [flipped = mode.ends_with("SWAP") ? group : group - 1](u32 lane) { return lane ^ flipped; };
  }
  if (mode != "swizzle(BITMASK_PERM") refuse("unknown swizzle");
  // The highest bit is first: preserved, inverted, or a constant.
  return [letters = text.substr(comma + 2, 5)](u32 lane) {
    u32 source = lane / 32;
    for (u32 at = 0; at < letters.size(); ++at) {
      const char letter = letters[at];
      const bool own = has_bit(lane, 4 - at);
      source = 2 * source + ((letter == 'p' ? own : letter == 'i' ? !own : letter == '1') ? 1 : 0);
    }
    return source;
  };
}

} // namespace

Step decode_swizzle(Statement& s) {
  s.require_operands(2);
  return [source_of = swizzle_pattern(s.take("offset").value_or("")),
          operands = s.operands](Wave& wave) {
    const Register values = permuted(wave, wave.vectors[operands[1].first], source_of);
    for_each_lane(wave.active(),
                  [&](u32 lane) { operands[0].write(wave, b32, lane, values[lane]); });
  };
}

Step decode_dpp(Statement& s, Context& context) {
  if (s.take("row_mask") != "0xf" || s.take("bank_mask") != "0xf" || s.take("bound_ctrl") != "1")
    refuse("unknown use of DPP");
  const SourceLane source_of = take_dpp_pattern(s);
  // The instruction then runs as a plain one, on a register that is lent to it.
  u32 lent = 0;
  for (const Operand& operand : s.operands)
    if (operand.kind == Operand::Kind::Vector) lent = std::max(lent, operand.first + operand.count);
  context.vector_registers = std::max(context.vector_registers, lent + 1);
  const bool has_no_result = s.word(1) == "cmpx" && s.operands.size() == 2;
  Operand& first_source = s.operands.at(has_no_result ? 0 : s.word(2) == "co" ? 2 : 1);
  const u32 moved = std::exchange(first_source.first, lent);
  return [=, plain = decode_vector(s, context)](Wave& wave) {
    const Register held =
        std::exchange(wave.vectors[lent], permuted(wave, wave.vectors[moved], source_of));
    plain(wave);
    wave.vectors[lent] = held;
  };
}

} // namespace interpreter::amd
