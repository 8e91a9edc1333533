#include "passes/tune/streaming.h"

#include "ir/loops.h"
#include "ir/rewriter.h"
#include "passes/tune/cost.h"

#include <algorithm>
#include <set>

namespace ws::passes {
namespace {

using namespace ir;

constexpr int64_t cache_bytes = int64_t{32} << 20;
constexpr int blocks_ahead = 3;
constexpr int max_depth = 8;
constexpr size_t max_final_stores = 8;
constexpr double max_prefetch_frequency = 8;
constexpr int64_t max_neighbourhood = 11;

bool are_exclusive(const Op& a, const Op& b) {
  const Region* arm = a.parent;
  while (arm->owner->parent && !arm->owner->parent->contains(b.parent)) arm = arm->owner->parent;
  return arm->owner->opcode == Opcode::If && !arm->contains(b.parent) &&
         arm->owner->regions[arm == arm->owner->regions[0] ? 1 : 0]->contains(b.parent);
}

bool follows_from(const Value* value, const Value* counter, int depth = max_depth) {
  if (value == counter) return true;
  const Op* op = value->op;
  return op && depth > 0 && op->effect() == Effect::Pure && op->opcode != Opcode::FloorMod &&
         op->opcode != Opcode::And && std::ranges::any_of(op->operands, [&](const Value* operand) {
           return follows_from(operand, counter, depth - 1);
         });
}

bool moves_on_in_each_loop(const Op& store) {
  for (const Op* outer = store.enclosing(); outer; outer = outer->enclosing()) {
    if (outer->opcode != Opcode::Loop) continue;
    const std::optional<CountedLoop> loop = CountedLoop::of(*outer);
    if (!loop || std::ranges::none_of(Access::of(store).axes, [&](const Axis& axis) {
          return follows_from(axis.index, loop->counter);
        }))
      return false;
  }
  return true;
}

/// Null if the value will be the same.
Value* changed(Builder& b, const Value* value, const Lookup& now, const Lookup& later, int depth) {
  if (Value* given = later(value)) return given;
  const Op* op = value->op;
  if (!op || op->effect() != Effect::Pure || depth == 0) return nullptr;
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
  BlockPrefetcher(const Function& source, Builder& builder, int axis)
      : Rewriter(source, builder), axis_(axis) {}

private:
  void rewrite(const Op& op) override {
    Value* is_due = is_indexed_access(op) && is_on_a_new_line(op) ? when_to_prefetch(op) : nullptr;
    if (is_due) {
      const auto later = [&](const Value* value) {
        const Op* block = defined_by(value, Opcode::BlockIdx);
        return block && block->imm() < 2 ? later_block(block->imm()) : nullptr;
      };
      b.when(is_due, [&] {
        prefetch_later(b, op, [&](const Value* value) { return lookup(value); }, later);
      });
    }
    copy(op);
  }

  /// Near the end of a row of blocks, it is in the next row.
  Value* later_block(int64_t axis) {
    const auto read = [&](Opcode opcode, int64_t along) {
      return b.emit(opcode, DType::Int32, {}, {.imm = along});
    };
    Value* ahead = b.add(read(Opcode::BlockIdx, axis_), blocks_ahead);
    Value* width = read(Opcode::GridDim, axis_);
    Value* wraps = b.le(width, ahead);
    if (axis == axis_) return b.select(wraps, b.sub(ahead, width), ahead);
    return b.add(read(Opcode::BlockIdx, axis), b.convert(wraps, DType::Int32));
  }

  /// Loops over a neighbourhood reuse their lines, and reach a new one in their last round.
  Value* when_to_prefetch(const Op& op) {
    Value* is_due = b.boolean(true);
    if (frequency(op) <= max_prefetch_frequency) return is_due;
    for (const Op* outer = op.enclosing(); outer; outer = outer->enclosing()) {
      if (outer->opcode != Opcode::Loop) continue;
      const std::optional<CountedLoop> loop = CountedLoop::of(*outer);
      if (!loop || !loop->stop->is_constant() || !loop->step->is(1) ||
          max_trips(*outer).value_or(INT64_MAX) > max_neighbourhood)
        return nullptr;
      is_due = b.bit_and(is_due, b.eq(lookup(loop->counter), loop->stop->integer() - 1));
    }
    return is_due;
  }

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
  std::set<std::vector<const void*>> lines_;
};

} // namespace

void mark_final_stores(Function& kernel) {
  // Such stores are not in order with others.
  if (contains_if(kernel.root(), [](const Op& op) {
        return op.opcode == Opcode::Fence || op.opcode == Opcode::GridSync ||
               op.opcode == Opcode::Atomic;
      }))
    return;
  std::map<const Value*, std::vector<Op*>> stores;
  walk(kernel.root(), [&](const Op& op) {
    for (const Region* region : op.regions)
      for (Op* inner : region->ops)
        if (inner->opcode == Opcode::Store && is_parameter(inner->operands[0]))
          stores[inner->operands[0]].push_back(inner);
  });
  const std::vector<int> uses = count_uses(kernel);
  for (const auto& [pointer, all] : stores) {
    const auto is_final = [&all](const Op* store) {
      return moves_on_in_each_loop(*store) && std::ranges::all_of(all, [&](const Op* other) {
               return other == store || are_exclusive(*store, *other);
             });
    };
    if (uses[pointer->id] == std::ssize(all) && all.size() <= max_final_stores &&
        std::ranges::all_of(all, is_final))
      for (Op* store : all) store->attributes.imm = static_cast<int64_t>(StoreKind::Final);
  }
}

Value* is_beyond_cache(Builder& b, const Access& access, int64_t element_bytes) {
  Value* size = b.int64(1);
  for (const Axis& axis : access.axes) size = b.mul(size, axis.extent);
  return b.le(cache_bytes / element_bytes, size);
}

Value* can_bypass_cache(Builder& b, const GangLayout& layout, Value* address) {
  // In a block of one row, the next gang finishes the line.
  const int alignment = layout.row_length == volume(layout.block) ? 16 : 64;
  return b.eq(b.bit_and(b.bitcast(address, DType::UInt64), alignment - 1), 0);
}

void prefetch_later(Builder& b, const Op& access, const Lookup& now, const Lookup& later) {
  Access future = Access::of(access);
  if (!is_parameter(future.pointer)) return;
  bool moves = false;
  Value* address = now(future.pointer);
  for (Axis& axis : future.axes) {
    Value* index = changed(b, axis.index, now, later, max_depth);
    moves |= index != nullptr;
    axis = {b.convert(index ? index : now(axis.index), DType::Int64), now(axis.extent),
            now(axis.stride)};
    address = b.offset(address, b.mul(axis.index, axis.stride));
  }
  if (!moves) return;
  const bool is_final =
      access.opcode == Opcode::Store && access.imm<StoreKind>() == StoreKind::Final;
  b.append(Opcode::Prefetch,
           {address,
            is_final ? is_beyond_cache(b, future, future.value->type.bytes()) : b.boolean(false)});
}

FunctionPtr prefetch_for_later_blocks(const Function& kernel, const GangLayout& layout) {
  return rewritten<BlockPrefetcher>(kernel, layout.is_along_y ? 1 : 0);
}

} // namespace ws::passes
