// Accesses whose lanes touch neighbouring elements, but not in order. Each becomes a contiguous
// access and a permutation:
//
//   a[t ^ step]       the gang's own elements or another gang's, with some of them swapped
//   a[t // 2]         half as many elements, each of them twice
//
// A test at run time shows that the gang is aligned as the pattern needs, and that all of those
// elements are in bounds. Otherwise the access goes lane by lane.

#include "analysis/loops.h"
#include "cpu/vectorize/gang.h"

#include <algorithm>
#include <bit>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int max_depth = 6;
constexpr int64_t max_number = 1 << 10;

/// If `holds` is true at run time, lane k has the int64 `base + offsets[k]`.
struct LaneMap {
  Value* base;
  std::vector<int64_t> offsets;
  Value* holds;
};

Value* is_multiple(Builder& b, Value* value, int64_t power_of_two) {
  return b.eq(b.bit_and(value, power_of_two - 1), 0);
}

/// `map op number`, for an op that treats a number's low bits apart from the others.
std::optional<LaneMap> with_constant(Builder& b, Opcode opcode, LaneMap map, int64_t number) {
  const auto each = [&](const auto& change) {
    std::ranges::transform(map.offsets, map.offsets.begin(), change);
  };
  const auto low_bits = static_cast<uint64_t>(number < 0 ? ~number : number);
  int64_t alignment = int64_t{1} << std::bit_width(low_bits);
  Value* base = map.base;
  if (opcode == Opcode::Mul) {
    alignment = 1, base = b.mul(base, number);
    each([&](int64_t offset) { return offset * number; });
  } else if (opcode == Opcode::Shr && number >= 0 && number < 6) {
    alignment = int64_t{1} << number, base = b.shr(base, number);
    each([&](int64_t offset) { return offset >> number; });
  } else if (opcode == Opcode::And) {
    base = number < 0 ? base : b.int64(0);
    each([&](int64_t offset) { return offset & number; });
  } else {
    return std::nullopt;
  }
  if (alignment > std::ssize(map.offsets)) return std::nullopt;
  return LaneMap{base, map.offsets, b.bit_and(map.holds, is_multiple(b, map.base, alignment))};
}

std::optional<LaneMap> find_map(const Gang& gang, const Value* value, int depth = max_depth) {
  Builder& b = gang.b;
  if (value->type != DType::Int64 || !value->range.within(-(Int128{1} << 62), Int128{1} << 62))
    return std::nullopt;
  if (const analysis::Shape shape = gang.shape(value); !shape.is_varying) {
    if (std::abs(shape.stride) > max_number) return std::nullopt;
    LaneMap map{gang.held(value), {}, b.boolean(true)};
    for (int lane = 0; lane < gang.lanes; ++lane) map.offsets.push_back(lane * shape.stride);
    return map;
  }
  const Op* op = analysis::without_assumptions(value)->op;
  if (!op || !op->is_pure() || op->operands.size() != 2 || depth == 0) return std::nullopt;
  std::optional<LaneMap> x = find_map(gang, op->operands[0], depth - 1);
  if (!x || std::ranges::max(x->offsets) > max_number || std::ranges::min(x->offsets) < -max_number)
    return std::nullopt;
  const Value* other = op->operands[1];
  if (op->opcode != Opcode::Add && op->opcode != Opcode::Sub)
    return other->is_constant() && other->range.within(-max_number, max_number)
               ? with_constant(b, op->opcode, *x, static_cast<int64_t>(other->integer()))
               : std::nullopt;
  const std::optional<LaneMap> y = find_map(gang, other, depth - 1);
  if (!y) return std::nullopt;
  for (int lane = 0; lane < gang.lanes; ++lane)
    x->offsets[lane] += op->opcode == Opcode::Add ? y->offsets[lane] : -y->offsets[lane];
  return LaneMap{b.binary(op->opcode, x->base, y->base), x->offsets, b.bit_and(x->holds, y->holds)};
}

class PermutedAccess {
public:
  PermutedAccess(const Gang& gang, const Op& op)
      : gang_(gang), b_(gang.b), op_(op), access_(Access::of(op)), element_(element_of(op)) {}

  std::optional<Value*> run() {
    if (op_.opcode == Opcode::Atomic || access_.axes.empty() ||
        (!access_.value && !gang_.is_used(op_)))
      return std::nullopt;
    const auto is_uniform = [&](const Value* value) { return gang_.shape(value).is_uniform(); };
    const auto moving = std::ranges::find_if_not(access_.axes, is_uniform, &Axis::index);
    const auto place = std::span(op_.operands).first(2 + 3 * access_.axes.size());
    if (moving == access_.axes.end() ||
        std::ranges::count_if(place, is_uniform) != std::ssize(place) - 1)
      return std::nullopt;
    moving_ = &*moving;
    const Int128 bytes = moving_->stride->is_constant() ? moving_->stride->integer() : 0;
    if (bytes <= 0 || bytes > max_number || bytes % element_.bytes() != 0) return std::nullopt;
    const auto spacing = static_cast<int>(bytes / element_.bytes());

    const Op* flip = defined_by(analysis::without_assumptions(moving_->index), Opcode::Xor);
    for (size_t side = 0; flip && spacing == 1 && side < 2; ++side)
      if (gang_.shape(flip->operands[side]).stride == 1 && is_uniform(flip->operands[1 - side]))
        return swapped(gang_.held(flip->operands[side]), gang_.held(flip->operands[1 - side]));
    const std::optional<LaneMap> map =
        access_.value ? std::nullopt : find_map(gang_, moving_->index);
    return map ? mapped(*map, spacing) : std::nullopt;
  }

private:
  /// The address of `count` indices from `first` on. It adds the test that they exist to
  /// `is_safe`.
  Value* locate(Value* first, int64_t count, Value*& is_safe) {
    Value* address = gang_.held(access_.pointer);
    for (const Axis& axis : access_.axes) {
      const bool moves = &axis == moving_;
      Value* index = b_.convert(moves ? first : gang_.held(axis.index), DType::Int64);
      for (Value* end : {index, b_.add(index, moves ? count - 1 : 0)})
        is_safe = b_.bit_and(is_safe, b_.is_index_below(end, gang_.held(axis.extent)));
      address = b_.offset(address, b_.mul(index, gang_.held(axis.stride)));
    }
    return address;
  }

  /// Two loads cover the elements, and overlap if those are no power of two.
  std::optional<Value*> mapped(const LaneMap& map, int spacing) {
    const auto [low, high] = std::ranges::minmax(map.offsets);
    const auto count = static_cast<int>(std::min(high - low, max_number)) * spacing + 1;
    const auto half = static_cast<int>(std::bit_floor(static_cast<unsigned>(count)));
    if (count < 2 || count > 2 * gang_.lanes) return std::nullopt;
    Value* is_safe = map.holds;
    Value* address = locate(b_.add(map.base, low), high - low + 1, is_safe);
    const auto pattern = [&, low = low](int lane) {
      const auto at = static_cast<int>(map.offsets[lane] - low) * spacing;
      return at < half ? at : at + 2 * half - count;
    };
    return access_if_safe(gang_, op_, is_safe, [&] {
      Value* first = b_.load(element_.with_lanes(half), address);
      Value* second = b_.load(first->type, b_.offset(address, (count - half) * element_.bytes()));
      return gang_.permute(first, gang_.lanes, pattern, second);
    });
  }

  /// Lane k has the index `(first + k) ^ flips`. The flips' high bits choose a register's worth of
  /// elements, and their low bits swap lanes within it.
  Value* swapped(Value* first, Value* flips) {
    const int count = gang_.lanes_per_register(element_);
    Value* is_safe = is_multiple(b_, first, gang_.lanes);
    Value* address =
        locate(b_.bit_and(b_.bit_xor(first, flips), -gang_.lanes), gang_.lanes, is_safe);
    Value* in_gang = b_.convert(b_.bit_and(flips, gang_.lanes - 1), DType::UInt32);
    const auto register_at = [&](int lane) {
      return b_.offset(address,
                       b_.mul(b_.bit_xor(b_.bit_and(in_gang, -count), lane), element_.bytes()));
    };
    return access_if_safe(gang_, op_, is_safe, [&]() -> Value* {
      if (!access_.value) {
        Values registers;
        for (int lane = 0; lane < gang_.lanes; lane += count)
          registers.push_back(b_.load(element_.with_lanes(count), register_at(lane)));
        return swap_lanes({gang_.join(registers)}, in_gang, count)[0];
      }
      const Values moved = swap_lanes({gang_.vector(access_.value), gang_.mask}, in_gang, count);
      for (int lane = 0; lane < gang_.lanes; lane += count) {
        Value* part = gang_.permute(moved[0], count, [&](int at) { return lane + at; });
        store_some_lanes(gang_, op_, register_at(lane), part, b_.shr(moved[1], lane));
      }
      return nullptr;
    });
  }

  /// Swaps lanes k and `k ^ distance` of vectors and masks, for each distance in `flips`.
  Values swap_lanes(Values all, Value* flips, int below) {
    for (int distance = 1; distance < below; distance *= 2) {
      const auto swap = [&] {
        const uint32_t lower = UINT32_MAX / ((1U << distance) + 1);
        Values results;
        for (Value* value : all) {
          if (value->type.is_vector()) {
            results.push_back(
                gang_.permute(value, gang_.lanes, [&](int lane) { return lane ^ distance; }));
            continue;
          }
          Value* up = b_.shl(b_.bit_and(value, lower), distance);
          results.push_back(b_.bit_or(up, b_.bit_and(b_.shr(value, distance), lower)));
        }
        return results;
      };
      all = b_.branch(
          b_.ne(b_.bit_and(flips, distance), 0), swap, [&] { return all; }, Hint::Unlikely);
    }
    return all;
  }

  const Gang& gang_;
  Builder& b_;
  const Op& op_;
  Access access_;
  Type element_;
  const Axis* moving_ = nullptr; ///< The one axis whose index differs between lanes.
};

} // namespace

std::optional<Value*> access_permuted(const Gang& gang, const Op& op) {
  return PermutedAccess(gang, op).run();
}

} // namespace ws::cpu
