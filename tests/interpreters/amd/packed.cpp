// The instructions that work on several parts of a register at once, or that mix float16 with
// float32.

#include "interpreters/amd/arithmetic.h"
#include "interpreters/amd/statement.h"

namespace interpreter::amd {
namespace {

/// `op_sel_hi` says which sources are float16, and `op_sel` which half each of those is in.
Step mixed_fma(Statement& s) {
  s.require_operands(4);
  const u64 is_half = s.take_bits("op_sel_hi");
  const u64 is_high = (s.take_bits("op_sel") & is_half) << 1 | bit_at(0, s.word(2) == "mixhi");
  for (size_t at = 0; at < 4; ++at)
    if (has_bit(is_high, at)) s.operands[at].part_start = s.operands[at].part_bits = 16;
  s.operands[0].rest = Operand::Rest::Kept;
  return [=, result = Type::named(s.word(3)), clamps = s.take("clamp").has_value(),
          operands = s.operands](Wave& wave) {
    for_each_lane(wave.active(), [&](u32 lane) {
      const auto read = [&](size_t at) {
        const Type type = has_bit(is_half, at) ? f16 : f32;
        return type.format().value(operands[at + 1].read(wave, type, lane));
      };
      const double x = single.fused(read(0), read(1), read(2));
      operands[0].write(wave, result, lane,
                        result.format().encoded(!clamps ? x
                                                : x > 0 ? std::min(x, 1.0)
                                                        : 0));
    });
  };
}

/// Both halves. A constant has only the low one, unless it is a literal of 16-bit halves.
u64 read_pair(const Wave& wave, const Operand& operand, Type element, u32 lane) {
  using enum Operand::Kind;
  if (operand.kind == Vector || operand.kind == Scalar)
    return operand.read(wave, {2 * element.bits}, lane);
  return operand.read(wave, operand.kind == Real && element.is_float ? element : b32);
}

Step move_pair(Statement& s) {
  s.require_operands(3);
  s.take("op_sel_hi");
  return [is_high = s.take_bits("op_sel"), operands = s.operands](Wave& wave) {
    for_each_lane(wave.active(), [&](u32 lane) {
      const auto read = [&](size_t at) {
        return read_pair(wave, operands[at + 1], b32, lane) >> (has_bit(is_high, at) ? 32 : 0);
      };
      operands[0].write(wave, b64, lane, low_bits(read(0), 32) | read(1) << 32);
    });
  };
}

Step on_both_halves(Statement& s) {
  const VectorOperation& operation = vector_operation("v_" + s.name.substr(5));
  s.require_operands(operation.sources.size() + 1);
  const Type element = operation.result;
  const std::array takes_high{s.take_bits("op_sel"), s.take_bits("op_sel_hi", 7)};
  const std::array negates{s.take_bits("neg_lo"), s.take_bits("neg_hi")};
  const bool clamps = !element.is_float && s.take("clamp");
  return [=, &operation, operands = s.operands](Wave& wave) {
    for_each_lane(wave.active(), [&](u32 lane) {
      const auto result_in = [&](size_t side) {
        std::array<u64, 3> values{};
        for (size_t at = 0; at + 1 < operands.size(); ++at) {
          const u64 pair = read_pair(wave, operands[at + 1], element, lane);
          values[at] =
              low_bits(has_bit(takes_high[side], at) ? pair >> element.bits : pair, element.bits) ^
              bit_at(element.bits - 1, has_bit(negates[side], at));
        }
        const u64 result = operation.compute(values[0], values[1], values[2]);
        return low_bits(clamps ? element.integer().clamped(static_cast<i64>(result)) : result,
                        element.bits);
      };
      operands[0].write(wave, {2 * element.bits}, lane,
                        result_in(0) | result_in(1) << element.bits);
    });
  };
}

/// Adds the products of four pairs of bytes to the last operand.
Step dot_product(Statement& s) {
  if (s.word(1) == "dot4c") s.operands.push_back(s.operands.at(0));
  s.require_operands(4);
  if (s.word(3) != "u8" && s.word(3) != "i8" && s.word(3) != "iu8") refuse("unknown instruction");
  // gfx11 says in `neg_lo` which operands are signed.
  const u64 signs = s.word(3) == "iu8" ? s.take_bits("neg_lo") : s.word(3) == "i8" ? 3 : 0;
  return [=, operands = s.operands](Wave& wave) {
    for_each_lane(wave.active(), [&](u32 lane) {
      const auto byte = [&](size_t at, u64 number) {
        return bit_field(operands[at + 1].read(wave, b32, lane), 8 * number, 8,
                         {32, has_bit(signs, at)});
      };
      u64 sum = operands[3].read(wave, b32, lane);
      for (const u64 number : {0, 1, 2, 3}) sum += byte(0, number) * byte(1, number);
      operands[0].write(wave, b32, lane, sum);
    });
  };
}

} // namespace

Step decode_packed(Statement& s) {
  if (s.word(1).starts_with("dot4")) return dot_product(s);
  if (s.word(1) == "fma") return mixed_fma(s);
  return s.name == "v_pk_mov_b32" ? move_pair(s) : on_both_halves(s);
}

} // namespace interpreter::amd
