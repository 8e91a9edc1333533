// Finds an element of a small array as a CUDA programmer would, by one 32-bit index:
//
//   x = a[i, j]    =>    k = int32(i) * columns + int32(j)
//                        x = *(a + k * 4)
//
// An index that may be negative first becomes `min(i, i + n)` in unsigned numbers, which is one
// instruction on recent chips.
//
// A GPU checks no index, so the kernel's meaning is only defined if each is in bounds. Every
// partial sum is then the place of an element, and so it fits.

#include "gpu/tune/flatten_indices.h"

#include "analysis/loops.h"
#include "ir/ranges.h"
#include "ir/rewriter.h"
#include "types/launch_facts.h"

#include <numeric>
#include <utility>

namespace ws::gpu {
namespace {

using namespace ir;

constexpr int64_t limit = LaunchFacts::small_limit;
/// Each level may add `limit` to the size of a term, which has to stay an int32.
constexpr int max_depth = 5;
constexpr int64_t max_shifted_stride = 1 << 12;

/// `units * bytes`. With no units, it is a constant.
struct Stride {
  Value* units;
  int64_t bytes;
};

Stride factors_of(Value* stride) {
  if (stride->is_constant() && stride->range.within(-limit, limit))
    return {nullptr, static_cast<int64_t>(stride->integer())};
  const Op* product = defined_by(stride, Opcode::Mul);
  if (!product || !product->operands[1]->is_constant()) return {stride, 1};
  const Stride inner = factors_of(product->operands[0]);
  const Int128 bytes = inner.bytes * product->operands[1]->integer();
  return bytes < -limit || bytes > limit ? Stride{stride, 1}
                                         : Stride{inner.units, static_cast<int64_t>(bytes)};
}

/// `index + shift`.
struct Shifted {
  Value* index;
  Int128 shift = 0;
};

/// Neighbours then share one address, and each access adds its own constant for free.
Shifted without_constant(Value* index) {
  constexpr int max_shift = 1 << 12;
  const Op* sum = defined_by(analysis::without_assumptions(index), Opcode::Add);
  const bool can_split = sum && index->range.low >= 0 && sum->operands[0]->range.low >= 0 &&
                         sum->operands[1]->is_constant() &&
                         sum->operands[1]->range.within(-max_shift, max_shift) && never_wraps(*sum);
  return can_split ? Shifted{sum->operands[0], sum->operands[1]->integer()} : Shifted{index};
}

class IndexFlattener final : public Rewriter {
public:
  IndexFlattener(const Function& source, Builder& builder, const Addressing& addressing)
      : Rewriter(source, builder), addressing_(addressing) {}

private:
  void rewrite(const Op& op) override {
    if (!is_indexed_access(op) ||
        !(addressing_.are_arguments_small || allocation_of(op.operands[0])))
      return copy(op);
    has_changed = true;
    Access access = Access::of(op.opcode, lookup_all(op.operands));
    int64_t unit = 0;
    for (const Axis& axis : access.axes) unit = std::gcd(unit, factors_of(axis.stride).bytes);
    unit = std::max<int64_t>(unit, 1);
    Value* place = b.constant(DType::Int32, 0);
    Int128 fixed_bytes = 0;
    bool goes_forwards = true;
    for (const Axis& axis : std::exchange(access.axes, {})) {
      const auto [units, bytes] = factors_of(axis.stride);
      auto [index, shift] = units || bytes > max_shifted_stride || bytes < 0
                                ? Shifted{axis.index}
                                : without_constant(axis.index);
      fixed_bytes += shift * bytes;
      goes_forwards &= axis.stride->range.low >= 0;
      Value* step = b.mul(narrowed(units ? units : b.int64(1)), bytes / unit);
      place = exactly(Opcode::Add, place,
                      exactly(Opcode::Mul, position_on({index, axis.extent, axis.stride}), step));
    }
    const bool is_short =
        allocation_of(access.pointer) || (goes_forwards && addressing_.takes_byte_offsets);
    access.pointer = b.offset(
        b.offset(access.pointer, bytes_of(place, unit, is_short, goes_forwards)), fixed_bytes);
    copy_with(op, access.operands());
  }

  Value* bytes_of(Value* place, int64_t unit, bool is_short, bool goes_forwards) {
    if (!is_short) return exactly(Opcode::Mul, b.convert(place, DType::Int64), b.int64(unit));
    Value* bytes = exactly(Opcode::Mul, place, b.constant(DType::Int32, unit));
    return goes_forwards && addressing_.takes_byte_offsets ? b.convert(bytes, DType::UInt32)
                                                           : bytes;
  }

  Value* narrowed(Value* value) { return b.convert(value, DType::Int32); }

  Value* exactly(Opcode opcode, Value* x, Value* y) {
    return b.emit(opcode, x->type, {x, y}, Attributes::of(Wrapping::Never));
  }

  Value* position_on(const Axis& axis) {
    Value* index = small_term(axis.index, max_depth);
    if (axis.index->range.low >= 0) return index;
    Value* as_given = b.convert(index, DType::UInt32);
    return narrowed(b.min(as_given, b.add(as_given, b.convert(axis.extent, DType::UInt32))));
  }

  /// For a value that has to fit an int32. So do its terms, if none can cancel a large one. LLVM
  /// can only step an address through a loop if it knows that.
  Value* small_term(Value* value, int depth) {
    if (value->range.fits(DType::Int32)) return narrowed(value);
    const Op* op = depth > 0 ? value->op : nullptr;
    if (op && (op->opcode == Opcode::Add || op->opcode == Opcode::Mul)) {
      const Range x = op->operands[0]->range;
      const Range y = op->operands[1]->range;
      const bool has_small_terms =
          op->opcode == Opcode::Mul
              ? never_wraps(*op) && (hull(x, y).fits(DType::Int32) || y.within(1, limit))
              : x.within(-limit, limit) || y.within(-limit, limit) ||
                    (never_wraps(*op) && hull(x, y).low >= 0);
      if (has_small_terms) {
        Value* first = small_term(op->operands[0], depth - 1);
        return exactly(op->opcode, first, small_term(op->operands[1], depth - 1));
      }
    }
    const Int128 low = is_signed(value->type.dtype) ? min_of(DType::Int32) : 0;
    return narrowed(b.assume(value, low, max_of(DType::Int32)));
  }

  Addressing addressing_;
};

} // namespace

FunctionPtr flatten_indices(const Function& kernel, const Addressing& addressing) {
  return rewritten_if_changed<IndexFlattener>(kernel, addressing);
}

} // namespace ws::gpu
