// The instructions that compute in each active lane, or move values between lanes.

#include "interpreters/amd/arithmetic.h"
#include "interpreters/amd/statement.h"

namespace interpreter::amd {
namespace {

using Rest = Operand::Rest;

void select_part(Operand& operand, const std::optional<std::string>& selector) {
  if (!selector || *selector == "DWORD") return;
  operand.part_bits = selector->starts_with("BYTE") ? 8 : 16;
  operand.part_start = operand.part_bits * (selector->back() - '0');
}

/// On gfx9, the older 16-bit instructions clear the other half of their result's register.
bool keeps_other_half(const Statement& s, const Context& context) {
  constexpr auto newer =
      std::to_array<std::string_view>({"v_fma_f16", "v_mad_f16", "v_mad_u16", "v_mad_i16",
                                       "v_div_fixup_f16", "v_add_i16", "v_sub_i16"});
  return context.is_rdna() || s.word(1).ends_with('3') || std::ranges::count(newer, s.name) > 0;
}

/// Applies `op_sel` and SDWA's selectors to the operands.
void select_parts(Statement& s, const Context& context) {
  if (s.operands.empty()) refuse("unknown instruction");
  Operand& result = s.operands[0];
  if (keeps_other_half(s, context)) result.rest = Rest::Kept;
  // The last bit is the result's, and a mask has none.
  const size_t sources = s.operands.size() - (s.word(1) == "cndmask" ? 2 : 1);
  const u64 high_halves = s.take_bits("op_sel");
  for (size_t at = 0; at <= sources; ++at)
    if (has_bit(high_halves, at))
      select_part(at == sources ? result : s.operands[at + 1], "WORD_1");

  const size_t first_source = s.word(2) == "co" ? 2 : 1;
  for (const size_t at : {0, 1})
    if (const auto selector = s.take("src" + std::to_string(at) + "_sel"))
      select_part(s.operands.at(first_source + at), selector);
  select_part(result, s.take("dst_sel"));
  const std::optional<std::string> unused = s.take("dst_unused");
  if (unused == "UNUSED_PRESERVE") result.rest = Rest::Kept;
  if (unused == "UNUSED_SEXT") result.rest = Rest::Extended;
}

/// Adds the output modifiers `mul`, `div` and `clamp`.
std::function<u64(u64, u64, u64)> modified(Statement& s, const VectorOperation& operation) {
  const Type type = operation.result;
  const bool clamps = s.take("clamp").has_value();
  const double scale = s.take("div") ? 0.5 : std::stod(s.take("mul").value_or("1"));
  if (!clamps && scale == 1) return operation.compute;
  return [=, &operation](u64 a, u64 b, u64 c) {
    const u64 result = operation.compute(a, b, c);
    if (!type.is_float) return type.integer().clamped(static_cast<i64>(result));
    const double x = type.format().value(result) * scale;
    return type.format().encoded(!clamps ? x : x > 0 ? std::min(x, 1.0) : 0);
  };
}

Step arithmetic(Statement& s) {
  const VectorOperation& operation = vector_operation(s.name);
  if (s.word(1) == "fmac" || s.word(1) == "mac") s.operands.push_back(s.operands[0]);
  s.require_operands(operation.sources.size() + 1);
  return [&operation, compute = modified(s, operation), operands = s.operands](Wave& wave) {
    std::array<Lanes, 3> values;
    const size_t last = operation.sources.size() - 1;
    for (size_t at = 0; at <= last; ++at)
      operands[at + 1].read_all(wave, operation.sources[at], values[at]);
    const Lanes& second = values[std::min<size_t>(1, last)];
    for_each_lane(wave.active(), [&](u32 lane) {
      operands[0].write(wave, operation.result, lane,
                        compute(values[0][lane], second[lane], values[last][lane]));
    });
  };
}

Step compare(const Statement& s) {
  const Type type = Type::named(s.word(3));
  const bool tests_class = s.word(2) == "class";
  const std::function<bool(u64, u64)> holds =
      tests_class ? [=](u64 a, u64 classes) { return has_bit(classes, class_of(a, type.format())); }
                  : comparison(s.word(2), type);
  // On gfx11, `v_cmpx` writes only EXEC.
  const size_t count = s.operands.size();
  return
      [=, result = count == 3 ? s.operands[0].first : null_register, a = s.operands.at(count - 2),
       b = s.operands.back(), sets_exec = s.word(1) == "cmpx"](Wave& wave) {
        Lanes left;
        Lanes right;
        a.read_all(wave, type, left);
        b.read_all(wave, tests_class ? b32 : type, right);
        u64 holding = 0;
        for_each_lane(wave.active(),
                      [&](u32 lane) { holding |= bit_at(lane, holds(left[lane], right[lane])); });
        wave.set_mask(result, holding);
        if (sets_exec) wave.set_mask(exec, holding);
      };
}

Step select(Statement& s) {
  if (s.operands.size() == 3) s.operands.push_back(Operand::parse("vcc"));
  s.require_operands(4);
  return [type = Type::named(s.word(2)), operands = s.operands](Wave& wave) {
    const u64 picks_second = operands[3].read_mask(wave);
    for_each_lane(wave.active(), [&](u32 lane) {
      const Operand& picked = operands[has_bit(picks_second, lane) ? 2 : 1];
      operands[0].write(wave, type, lane, picked.read(wave, type, lane));
    });
  };
}

/// An instruction whose second result is a mask of carries. `exact` gives a lane's whole result.
template <typename Exact> Step with_carries(Statement& s, Type type, Exact exact) {
  return [=, operands = s.operands, clamps = s.take("clamp").has_value()](Wave& wave) {
    u64 carries = 0;
    for_each_lane(wave.active(), [&](u32 lane) {
      const i128 result = exact(wave, operands, lane);
      carries |= bit_at(lane, (result >> type.bits & 1) != 0);
      operands[0].write(wave, type, lane,
                        clamps ? type.integer().clamped(result) : static_cast<u64>(result));
    });
    wave.set_mask(operands[1].first, carries);
  };
}

Step add_or_subtract(Statement& s) {
  const bool adds = s.word(1).starts_with("add");
  const bool is_reversed = s.word(1).ends_with("rev");
  const bool takes_carry = s.word(1) == "addc" || s.word(1).starts_with("subb");
  s.require_operands(takes_carry ? 5 : 4);
  return with_carries(s, b32, [=](Wave& wave, const std::vector<Operand>& operands, u32 lane) {
    const i128 a = operands[is_reversed ? 3 : 2].read(wave, b32, lane);
    const i128 b = operands[is_reversed ? 2 : 3].read(wave, b32, lane) +
                   bit_at(0, takes_carry && has_bit(operands[4].read_mask(wave), lane));
    return adds ? a + b : a - b;
  });
}

Step multiply_wide(Statement& s) {
  s.require_operands(5);
  const Type wide = Type::named(s.word(2));
  const Type narrow = Type::named(s.word(3));
  return with_carries(s, wide, [=](Wave& wave, const std::vector<Operand>& operands, u32 lane) {
    const auto read = [&](size_t at, Type type) {
      return type.integer()(operands[at].read(wave, type, lane));
    };
    return read(2, narrow) * read(3, narrow) + read(4, wide);
  });
}

/// See `div_fixup` in arithmetic.cpp.
Step scale_for_division(Statement& s) {
  s.require_operands(5);
  const Type type = Type::named(s.word(3));
  return with_carries(s, type, [=](Wave& wave, const std::vector<Operand>& operands, u32 lane) {
    return i128{operands[2].read(wave, type, lane)};
  });
}

Step use_one_lane(const Statement& s) {
  const bool is_first = s.word(1) == "readfirstlane";
  s.require_operands(is_first ? 2 : 3);
  return [=, writes = s.word(1) == "writelane", operands = s.operands](Wave& wave) {
    // With no lane active, the first is lane 0.
    const auto lane = static_cast<u32>(
        (is_first ? std::countr_zero(wave.active()) : operands[2].read(wave, b32)) % wave.lanes);
    const u64 value = operands[1].read(wave, b32, lane);
    if (writes) operands[0].write(wave, b32, lane, value);
    else wave.set_scalar(operands[0].first, 32, value);
  };
}

Step count_earlier_lanes(const Statement& s) {
  s.require_operands(3);
  return [shift = s.word(2) == "hi" ? 32 : 0, operands = s.operands](Wave& wave) {
    for_each_lane(wave.active(), [&](u32 lane) {
      const u64 counted = operands[1].read(wave, b32, lane) & ones(lane) >> shift;
      operands[0].write(wave, b32, lane,
                        std::popcount(counted) + operands[2].read(wave, b32, lane));
    });
  };
}

Step swap_registers(Statement& s) {
  s.require_operands(2);
  s.operands[1].rest = Rest::Kept;
  return [type = Type::named(s.word(2)), a = s.operands[0], b = s.operands[1]](Wave& wave) {
    for_each_lane(wave.active(), [&](u32 lane) {
      const u64 held = a.read(wave, type, lane);
      a.write(wave, type, lane, b.read(wave, type, lane));
      b.write(wave, type, lane, held);
    });
  };
}

/// An index outside the registers reads the first, and writes nothing.
Step move_indexed(const Statement& s) {
  s.require_operands(2);
  return [indexes_source = s.word(1) == "movrels", given = s.operands](Wave& wave) {
    std::array operands{given[0], given[1]};
    u32& indexed = operands[indexes_source ? 1 : 0].first;
    const bool is_outside = u64{indexed} + wave.scalars[m0] >= wave.vectors.size();
    indexed = is_outside ? 0 : indexed + wave.scalars[m0];
    for_each_lane(is_outside && !indexes_source ? 0 : wave.active(), [&](u32 lane) {
      operands[0].write(wave, b32, lane, operands[1].read(wave, b32, lane));
    });
  };
}

} // namespace

Step decode_vector(Statement& s, const Context& context) {
  select_parts(s, context);
  const std::string_view verb = s.word(1);
  if (verb == "cmp" || verb == "cmpx") return compare(s);
  if (verb == "cndmask") return select(s);
  if (s.word(2) == "co") return add_or_subtract(s);
  if (s.name == "v_mad_u64_u32" || s.name == "v_mad_i64_i32") return multiply_wide(s);
  if (s.name.starts_with("v_div_scale_")) return scale_for_division(s);
  if (verb == "readfirstlane" || verb == "readlane" || verb == "writelane") return use_one_lane(s);
  if (verb == "mbcnt") return count_earlier_lanes(s);
  if (verb == "swap") return swap_registers(s);
  if (verb == "movrels" || verb == "movreld") return move_indexed(s);
  return arithmetic(s);
}

} // namespace interpreter::amd
