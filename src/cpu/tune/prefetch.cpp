// A block of several rows reads more short runs of memory than the hardware can foresee. So each
// access also fetches what it will need a few blocks further on:
//
//   x = a[y, blockIdx.x * 16 + tx]    =>   Prefetch a[y, (blockIdx.x + 3) * 16 + tx]
//                                          x = a[y, blockIdx.x * 16 + tx]
//
// A prefetch never faults and changes no result, so this is legal in any kernel.

#include "cpu/tune/prefetch.h"

#include "analysis/loops.h"
#include "cpu/tune/cost.h"
#include "cpu/tune/streaming.h"
#include "ir/rewriter.h"

#include <algorithm>
#include <set>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int blocks_ahead = 3;
constexpr int max_depth = 8;
constexpr int64_t max_prefetched_row = 8192;
constexpr double max_prefetch_frequency = 8;
constexpr int64_t max_neighbourhood = 11;

/// `value` as it will be later; or null, if it will be the same.
Value* changed(Builder& b, const Value* value, const Lookup& now, const Lookup& later, int depth) {
  if (Value* given = later(value)) return given;
  const Op* op = value->op;
  if (!op || !op->is_pure() || depth == 0) return nullptr;
  if (op->opcode == Opcode::Assume) return changed(b, op->operands[0], now, later, depth - 1);
  Values operands;
  for (const Value* operand : op->operands)
    operands.push_back(changed(b, operand, now, later, depth - 1));
  if (std::ranges::count(operands, nullptr) == std::ssize(operands)) return nullptr;
  for (size_t at = 0; at < operands.size(); ++at)
    if (!operands[at]) operands[at] = now(op->operands[at]);
  return b.emit(op->opcode, value->type, std::move(operands), op->attributes);
}

class BlockPrefetcher final : public Rewriter {
public:
  BlockPrefetcher(const Function& source, Builder& builder, const GangLayout& layout)
      : Rewriter(source, builder), axis_(layout.is_along_y ? 1 : 0),
        has_one_line_(layout.row_length == volume(layout.block)) {}

private:
  void rewrite(const Op& op) override {
    Value* is_due = is_indexed_access(op) && is_on_a_new_line(op) ? when_to_prefetch(op) : nullptr;
    if (is_due) {
      const auto later = [&](const Value* value) {
        const Op* block = defined_by(value, Opcode::BlockIdx);
        return block && block->imm() < 2 ? later_block(block->imm()) : nullptr;
      };
      b.when(is_due, [&] {
        has_changed |=
            prefetch_later(b, op, [&](const Value* value) { return lookup(value); }, later);
      });
    }
    copy(op);
  }

  /// The BlockIdx of the block to fetch for. Near the end of a row of blocks, it is in the next
  /// row.
  Value* later_block(int64_t axis) {
    const auto read = [&](Opcode opcode, int64_t along) {
      return b.emit(opcode, DType::Int32, {}, {.imm = along});
    };
    Value* ahead = b.add(read(Opcode::BlockIdx, axis_), has_one_line_ ? 1 : blocks_ahead);
    Value* width = read(Opcode::GridDim, axis_);
    Value* wraps = b.le(width, ahead);
    if (axis == axis_) return b.select(wraps, b.sub(ahead, width), ahead);
    return b.add(read(Opcode::BlockIdx, axis), b.convert(wraps, DType::Int32));
  }

  /// The test for whether to fetch this time; null for never. A short loop over a neighbourhood
  /// reads mostly the same cache lines in each round, so only its last round fetches.
  Value* when_to_prefetch(const Op& op) {
    if (has_one_line_) return when_sharing_a_row(op);
    Value* is_due = b.boolean(true);
    if (frequency(op) <= max_prefetch_frequency) return is_due;
    for (const Op* outer = op.enclosing(); outer; outer = outer->enclosing()) {
      if (outer->opcode != Opcode::Loop) continue;
      const std::optional<analysis::CountedLoop> loop = analysis::CountedLoop::of(*outer);
      if (!loop || !loop->stop->is_constant() || !loop->step->is(1) ||
          analysis::max_trips(*outer).value_or(INT64_MAX) > max_neighbourhood)
        return nullptr;
      is_due = b.bit_and(is_due, b.eq(lookup(loop->counter), loop->stop->integer() - 1));
    }
    return is_due;
  }

  /// Gangs that share out a row in a loop jump to and fro in it. The next block's row is fetched if
  /// it is short enough to stay in the cache.
  Value* when_sharing_a_row(const Op& op) {
    const Op* outer = op.enclosing();
    const std::optional<analysis::CountedLoop> loop =
        outer->opcode == Opcode::Loop ? analysis::CountedLoop::of(*outer) : std::nullopt;
    if (!loop || !loop->step->is_constant() || loop->step->integer() < warp_size ||
        frequency(*outer) > 1 || loop->counter->type != DType::Int64 || op.operands.size() < 8)
      return nullptr;
    return b.le(lookup(loop->stop), max_prefetched_row);
  }

  /// False for `a[i + 1]` after `a[i]`, which one fetch serves.
  bool is_on_a_new_line(const Op& op) {
    const Access access = Access::of(op);
    std::vector<const void*> line{op.parent, access.pointer};
    for (const Axis& axis : access.axes) {
      const Op* sum = defined_by(axis.index, Opcode::Add);
      const bool is_neighbour =
          sum && sum->operands[1]->range.within(-8, 8) && axis.stride->is_constant();
      line.push_back(is_neighbour ? sum->operands[0] : axis.index);
    }
    return lines_.insert(line).second;
  }

  int axis_;
  bool has_one_line_;
  std::set<std::vector<const void*>> lines_;
};

} // namespace

bool prefetch_later(Builder& b, const Op& access, const Lookup& now, const Lookup& later) {
  Access future = Access::of(access);
  if (!is_parameter(future.pointer)) return false;
  bool moves = false;
  Value* address = now(future.pointer);
  for (Axis& axis : future.axes) {
    Value* index = changed(b, axis.index, now, later, max_depth);
    moves |= index != nullptr;
    axis = {b.convert(index ? index : now(axis.index), DType::Int64), now(axis.extent),
            now(axis.stride)};
    address = b.offset(address, b.mul(axis.index, axis.stride));
  }
  if (!moves) return false;
  const bool is_final =
      access.opcode == Opcode::Store && access.imm<StoreKind>() == StoreKind::Final;
  b.append(Opcode::Prefetch,
           {address,
            is_final ? is_beyond_cache(b, future, future.value->type.bytes()) : b.boolean(false)});
  return true;
}

FunctionPtr prefetch_for_later_blocks(const Function& kernel, const GangLayout& layout) {
  if (layout.lanes == 1 || layout.fit != BlockFit::Exact) return nullptr;
  return rewritten_if_changed<BlockPrefetcher>(kernel, layout);
}

} // namespace ws::cpu
