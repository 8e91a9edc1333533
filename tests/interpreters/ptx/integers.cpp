// Integer arithmetic, logic, shifts and bit fields.

#include "interpreters/ptx/statement.h"

namespace interpreter::ptx {
namespace {

/// The part of a product that `.lo`, `.hi` or `.wide` asks for.
struct Product {
  Integer type;
  u32 shift = 0;

  u64 operator()(u64 a, u64 b) const {
    using u128 = unsigned __int128;
    return static_cast<u64>(static_cast<u128>(type(a)) * static_cast<u128>(type(b)) >> shift);
  }
};

Product product_of(Statement& s) {
  const std::string_view part = s.take_one({"lo", "hi", "wide"});
  if (part.empty()) refuse("a product needs .lo, .hi or .wide");
  if (s.name.ends_with("24")) return {{24, s.type().integer().is_signed}, part == "hi" ? 16U : 0};
  return {s.type().integer(), part == "hi" ? s.type().bits : 0};
}

/// `add.cc`, `subc`, `madc` and their kin, which pass a carry or a borrow along.
Step with_carry(Statement& s, bool sets_carry) {
  const bool takes_carry = s.name.ends_with('c');
  const bool subtracts = s.name.starts_with("sub");
  const auto product = s.name.starts_with("mad") ? std::optional(product_of(s)) : std::nullopt;
  const Integer word{s.type().bits};
  return [=, result = s.single(0), a = s.single(1), b = s.single(2),
          last = s.single(product ? 3 : 2)](Warp& warp, u32 lanes) {
    for_each_lane(lanes, [&](u32 lane) {
      const i128 left = word(product ? (*product)(warp[a][lane], warp[b][lane]) : warp[a][lane]);
      const i128 right = word(warp[last][lane]) + (takes_carry && warp.carries[lane] ? 1 : 0);
      const i128 exact = subtracts ? left - right : left + right;
      if (sets_carry) warp.carries[lane] = (exact >> word.bits) != 0;
      warp.set(result, lane, static_cast<u64>(exact));
    });
  };
}

/// A function of two numbers, applied to each half if the type is a pair.
template <typename Function> Step binary(const Statement& s, Function function) {
  const Integer type = s.type().integer();
  const auto one = [=](u64 a, u64 b) { return static_cast<u64>(function(type(a), type(b))); };
  if (!s.type().is_pair) return elementwise<2>(s, one);
  return elementwise<2>(
      s, [=](u64 a, u64 b) { return low_bits(one(a, b), 16) | one(a >> 16, b >> 16) << 16; });
}

Step sum_or_difference(Statement& s) {
  const Integer type = s.type().integer();
  const i128 sign = s.name == "add" ? 1 : -1;
  if (s.take("sat")) return binary(s, [=](i128 a, i128 b) { return type.clamped(a + sign * b); });
  if (s.type().is_pair) return binary(s, [=](i128 a, i128 b) { return a + sign * b; });
  return sign > 0 ? elementwise<2>(s, std::plus()) : elementwise<2>(s, std::minus());
}

Step extreme(Statement& s) {
  const bool is_min = s.name == "min";
  const i128 floor = s.take("relu") ? 0 : s.type().integer().least();
  return binary(
      s, [=](i128 a, i128 b) { return std::max(floor, is_min ? std::min(a, b) : std::max(a, b)); });
}

u64 permuted_bytes(u64 a, u64 b, u64 selectors) {
  const u64 bytes = b << 32 | low_bits(a, 32);
  u64 result = 0;
  for (u64 at = 0; at < 4; ++at, selectors >>= 4) {
    u64 byte = low_bits(bytes >> 8 * (selectors & 7), 8);
    if (has_bit(selectors, 3)) byte = has_bit(byte, 7) ? 0xff : 0;
    result |= byte << 8 * at;
  }
  return result;
}

u64 looked_up_bits(u64 a, u64 b, u64 c, u64 table) {
  u64 result = 0;
  for (u64 row = 0; row < 8; ++row)
    if (has_bit(table, row))
      result |=
          (has_bit(row, 2) ? a : ~a) & (has_bit(row, 1) ? b : ~b) & (has_bit(row, 0) ? c : ~c);
  return result;
}

Step funnel_shift(Statement& s) {
  const bool is_left = s.take_one({"l", "r"}) == "l";
  const bool clamps = s.take_one({"clamp", "wrap"}) == "clamp";
  return elementwise<3>(s, [=](u64 low, u64 high, u64 given) {
    const u64 count = clamps ? std::min<u64>(low_bits(given, 32), 32) : given & 31;
    const u64 both = high << 32 | low_bits(low, 32);
    return is_left ? both << count >> 32 : both >> count;
  });
}

Step find_highest_bit(Statement& s) {
  const Integer type = s.type().integer();
  return elementwise<1>(s, [type, gives_shift = s.take("shiftamt")](u64 a) {
    const u64 width = std::bit_width(low_bits(type(a) < 0 ? ~a : a, type.bits));
    return width == 0 ? ones(32) : gives_shift ? type.bits - width : width - 1;
  });
}

Step bit_field_operation(const Statement& s) {
  const Integer type = s.type().integer();
  if (s.name == "bfe")
    return elementwise<3>(s, [=](u64 a, u64 start, u64 length) {
      const auto shifted = static_cast<u64>(type(a) >> std::min<u64>(start & 0xff, type.bits));
      return bit_field(shifted, 0, length & 0xff, type);
    });
  return elementwise<4>(s, [=](u64 field, u64 into, u64 given_start, u64 length) {
    const u64 start = given_start & 0xff;
    if (start >= type.bits) return into;
    const u64 replaced = ones(length & 0xff) << start;
    return (into & ~replaced) | (field << start & replaced);
  });
}

} // namespace

Step decode_integer_arithmetic(Statement& s) {
  if (s.types.size() != 1 || s.type().is_float()) return nullptr;
  const std::string_view name = s.name;
  const Integer type = s.type().integer();
  if (name == "addc" || name == "subc" || name == "madc") return with_carry(s, s.take("cc"));
  if ((name == "add" || name == "sub" || name == "mad") && s.take("cc")) return with_carry(s, true);
  if (name == "add" || name == "sub") return sum_or_difference(s);
  if (name == "min" || name == "max") return extreme(s);
  if (s.type().is_pair) return nullptr;
  if (name == "mul" || name == "mul24") return elementwise<2>(s, product_of(s));
  if (name == "mad" || name == "mad24")
    return elementwise<3>(
        s, [product = product_of(s)](u64 a, u64 b, u64 c) { return product(a, b) + c; });
  // The manual leaves a division by zero unspecified.
  if (name == "div") return binary(s, [](i128 a, i128 b) { return b == 0 ? junk : a / b; });
  if (name == "rem") return binary(s, [](i128 a, i128 b) { return b == 0 ? junk : a % b; });
  if (name == "abs") return elementwise<1>(s, [=](u64 a) { return type(a) < 0 ? -a : a; });
  if (name == "neg") return elementwise<1>(s, std::negate());
  if (name == "sad")
    return elementwise<3>(
        s, [=](u64 a, u64 b, u64 c) { return c + (type(a) < type(b) ? b - a : a - b); });
  return nullptr;
}

Step decode_bit_operation(Statement& s) {
  if (s.types.size() != 1 || s.type().is_float() || s.type().is_pair) return nullptr;
  const std::string_view name = s.name;
  const Integer type = s.type().integer();
  const u32 bits = type.bits;
  if (name == "and") return elementwise<2>(s, std::bit_and());
  if (name == "or") return elementwise<2>(s, std::bit_or());
  if (name == "xor") return elementwise<2>(s, std::bit_xor());
  if (name == "not") return elementwise<1>(s, std::bit_not());
  if (name == "lop3") return elementwise<4>(s, &looked_up_bits);
  if (name == "prmt") return elementwise<3>(s, &permuted_bytes);
  // A count has 32 bits whatever the type, and is clamped to the type's width.
  const auto clamped = [bits](u64 count) { return std::min<u64>(low_bits(count, 32), bits); };
  if (name == "shl") return elementwise<2>(s, [=](u64 a, u64 n) { return i128{a} << clamped(n); });
  if (name == "shr") return elementwise<2>(s, [=](u64 a, u64 n) { return type(a) >> clamped(n); });
  if (name == "shf") return funnel_shift(s);
  if (name == "popc")
    return elementwise<1>(s, [=](u64 a) { return std::popcount(low_bits(a, bits)); });
  if (name == "clz")
    return elementwise<1>(s, [=](u64 a) { return bits - std::bit_width(low_bits(a, bits)); });
  if (name == "brev") return elementwise<1>(s, [=](u64 a) { return reversed_bits(a, bits); });
  if (name == "bfind") return find_highest_bit(s);
  if (name == "bfe" || name == "bfi") return bit_field_operation(s);
  return nullptr;
}

} // namespace interpreter::ptx
