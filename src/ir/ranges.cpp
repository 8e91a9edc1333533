#include "ir/ranges.h"

#include "types/launch_shape.h"

#include <algorithm>
#include <bit>

namespace ws::ir {
namespace {

/// Fits no dtype.
constexpr Range unbounded{-(Int128{1} << 100), Int128{1} << 100};

template <typename Combine> Range over_corners(Range a, Range b, Combine combine) {
  const auto [low, high] = std::minmax({combine(a.low, b.low), combine(a.low, b.high),
                                        combine(a.high, b.low), combine(a.high, b.high)});
  return {low, high};
}

Range product(Range a, Range b) {
  return over_corners(a, b, [](Int128 x, Int128 y) {
    Int128 result = 0;
    return __builtin_mul_overflow(x, y, &result) ? unbounded.high : result;
  });
}

Range truth(bool always, bool never) { return {always ? 1 : 0, never ? 0 : 1}; }

Int128 ones_covering(Int128 value) {
  return (Int128{1} << std::bit_width(static_cast<uint64_t>(value))) - 1;
}

Range comparison_range(Opcode opcode, Range a, Range b) {
  const bool disjoint = a.high < b.low || b.high < a.low;
  switch (opcode) {
  case Opcode::Eq: return truth(false, disjoint);
  case Opcode::Ne: return truth(disjoint, false);
  case Opcode::Lt: return truth(a.high < b.low, a.low >= b.high);
  default: return truth(a.high <= b.low, a.low > b.high);
  }
}

/// The result's bounds if nothing wrapped.
Range binary_range(Opcode opcode, Range a, Range b, int bits) {
  switch (opcode) {
  case Opcode::Add: return {a.low + b.low, a.high + b.high};
  case Opcode::Sub: return {a.low - b.high, a.high - b.low};
  case Opcode::Mul: return product(a, b);
  case Opcode::FloorDiv:
    if (b.low > 0) return over_corners(a, b, floor_divide);
    return b.low == 0 ? hull(a, {0, 0}) : unbounded;
  case Opcode::FloorMod: {
    const Int128 high = std::max<Int128>(0, b.high - 1);
    return {std::min<Int128>(0, b.low + 1), a.low >= 0 ? std::min(a.high, high) : high};
  }
  case Opcode::And:
    if (a.low >= 0 && b.low >= 0) return {0, std::min(a.high, b.high)};
    if (a.low >= 0 || b.low >= 0) return {0, a.low >= 0 ? a.high : b.high};
    return unbounded;
  case Opcode::Or:
  case Opcode::Xor:
    return a.low >= 0 && b.low >= 0 ? Range{0, ones_covering(std::max(a.high, b.high))} : unbounded;
  case Opcode::Shl:
    if (!b.within(0, bits - 1)) return unbounded;
    return product(a, {Int128{1} << b.low, Int128{1} << b.high});
  case Opcode::Shr:
    return over_corners(a, b.within(0, bits - 1) ? b : Range{0, bits},
                        [](Int128 x, Int128 count) { return x >> count; });
  case Opcode::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Opcode::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case Opcode::Eq:
  case Opcode::Ne:
  case Opcode::Lt:
  case Opcode::Le: return comparison_range(opcode, a, b);
  case Opcode::Extract: return a;
  default: return unbounded;
  }
}

Range unwrapped_range(Opcode opcode, Type type, const Values& operands, int64_t imm) {
  const auto range = [&](size_t index) { return operands[index]->range; };
  switch (opcode) {
  case Opcode::ThreadIdx: return {0, max_block.at(imm) - 1};
  case Opcode::BlockIdx: return {0, max_grid.at(imm) - 1};
  case Opcode::BlockDim: return {1, max_block.at(imm)};
  case Opcode::GridDim: return {1, max_grid.at(imm)};
  case Opcode::LocalInterleave: return {1, warp_size};
  case Opcode::GangIndex:
  case Opcode::GangLane: return {0, imm - 1};
  case Opcode::Iota: return {0, type.lanes - 1};
  case Opcode::DynamicSharedBytes: return {0, max_dynamic_shared_bytes};
  case Opcode::PopCount:
  case Opcode::LeadingZeros:
  case Opcode::TrailingZeros: return {0, bits_of(type.dtype)};
  case Opcode::Pack: return {0, (Int128{1} << operands[0]->type.lanes) - 1};
  case Opcode::Splat:
  case Opcode::Convert: return operands[0]->type.is_integral() ? range(0) : unbounded;
  case Opcode::Select: return hull(range(1), range(2));
  case Opcode::Assume: {
    const Range narrowed{std::max(range(0).low, range(1).low),
                         std::min(range(0).high, range(2).high)};
    // An empty range means dead code, where anything will do.
    return narrowed.low <= narrowed.high ? narrowed : range(0);
  }
  default:
    if (operands.size() != 2 || !operands[0]->type.is_integral()) return unbounded;
    return binary_range(opcode, range(0), range(1), bits_of(type.dtype));
  }
}

} // namespace

Range result_range(Opcode opcode, Type type, const Values& operands, int64_t imm) {
  const Range range = unwrapped_range(opcode, type, operands, imm);
  return range.fits(type.dtype) ? range : Range::of(type.dtype);
}

bool never_wraps(const Op& op) {
  const Type type = op.result()->type;
  const bool can_promise = op.opcode == Opcode::Add || op.opcode == Opcode::Mul;
  return (can_promise && op.imm<Wrapping>() == Wrapping::Never) ||
         unwrapped_range(op.opcode, type, op.operands, 0).fits(type.dtype);
}

Int128 floor_divide(Int128 dividend, Int128 divisor) {
  const bool rounded_up = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
  return dividend / divisor - (rounded_up ? 1 : 0);
}

} // namespace ws::ir
