// Marks the stores to arrays that a kernel only writes, each element once:
//
//   out[i] = a[i] * 2     =>    Store.final out[i]
//
// If such an array turns out larger than the cache, the vectoriser stores past the cache, which
// saves reading each line first. The thread that makes such a store sees it at once, even through
// another argument, but others may see it out of order. So kernels with fences, atomics or grid
// syncs are not handled, and each CPU thread fences at the end of a launch.

#include "cpu/tune/streaming.h"

#include "analysis/loops.h"
#include "ir/rewriter.h"

#include <algorithm>
#include <set>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr Traits handled = trait::solitary | trait::sleeps | trait::sees_warp | trait::sees_block |
                           trait::waits_for_warp | trait::waits_for_block;
constexpr int64_t cache_bytes = int64_t{32} << 20;
/// At the ends of a row, both kinds of store may meet in one cache line, which is very slow.
constexpr int64_t min_row_bytes = 8192;
constexpr int max_depth = 8;
constexpr size_t max_final_stores = 8;

/// Whether they are in different arms of one If.
bool are_exclusive(const Op& a, const Op& b) {
  const Region* arm = a.parent;
  while (arm->owner->parent && !arm->owner->parent->contains(b.parent)) arm = arm->owner->parent;
  return arm->owner->opcode == Opcode::If && !arm->contains(b.parent) &&
         arm->owner->regions[arm == arm->owner->regions[0] ? 1 : 0]->contains(b.parent);
}

bool follows_from(const Value* value, const Value* counter, int depth = max_depth) {
  if (value == counter) return true;
  const Op* op = value->op;
  return op && depth > 0 && op->is_pure() && !analysis::wraps_round(*op) &&
         std::ranges::any_of(op->operands, [&](const Value* operand) {
           return follows_from(operand, counter, depth - 1);
         });
}

bool moves_on_in_each_loop(const Op& store) {
  for (const Op* outer = store.enclosing(); outer; outer = outer->enclosing()) {
    if (outer->opcode != Opcode::Loop) continue;
    const std::optional<analysis::CountedLoop> loop = analysis::CountedLoop::of(*outer);
    if (!loop || std::ranges::none_of(Access::of(store).axes, [&](const Axis& axis) {
          return follows_from(axis.index, loop->counter);
        }))
      return false;
  }
  return true;
}

class StoreMarker final : public Rewriter {
public:
  StoreMarker(const Function& source, Builder& builder, const std::set<const Op*>& marked)
      : Rewriter(source, builder), marked_(marked) {}

private:
  void rewrite(const Op& op) override {
    copy(op);
    if (marked_.contains(&op))
      b.region().ops.back()->attributes.imm = static_cast<int64_t>(StoreKind::Final);
  }

  const std::set<const Op*>& marked_;
};

} // namespace

FunctionPtr mark_final_stores(const Function& kernel, const analysis::KernelFacts& facts) {
  if (!facts.traits.within(handled)) return nullptr;
  std::map<const Value*, std::vector<const Op*>> stores;
  walk(kernel.root(), [&](const Op& op) {
    if (op.opcode == Opcode::Store && is_parameter(op.operands[0]))
      stores[op.operands[0]].push_back(&op);
  });
  std::set<const Op*> marked;
  const std::vector<int> uses = count_uses(kernel);
  for (const auto& [pointer, all] : stores) {
    const auto is_final = [&all](const Op* store) {
      return moves_on_in_each_loop(*store) && std::ranges::all_of(all, [&](const Op* other) {
               return other == store || are_exclusive(*store, *other);
             });
    };
    if (uses[pointer->id] == std::ssize(all) && all.size() <= max_final_stores &&
        std::ranges::all_of(all, is_final))
      marked.insert(all.begin(), all.end());
  }
  return marked.empty() ? nullptr : rewritten<StoreMarker>(kernel, marked);
}

Value* is_beyond_cache(Builder& b, const Access& access, int64_t element_bytes) {
  Value* size = b.int64(1);
  for (const Axis& axis : access.axes) size = b.mul(size, axis.extent);
  Value* row = access.axes.empty() ? size : access.axes.back().extent;
  return b.bit_and(b.le(cache_bytes / element_bytes, size),
                   b.le(min_row_bytes / element_bytes, row));
}

Value* can_bypass_cache(Builder& b, const GangLayout& layout, Value* address) {
  // A cache line that is left half written is slow. In a block of one row, the next gang finishes
  // it at once; otherwise the vector has to start a line.
  const int alignment = layout.row_length == volume(layout.block) ? 16 : 64;
  return b.eq(b.bit_and(b.bitcast(address, DType::UInt64), alignment - 1), 0);
}

} // namespace ws::cpu
