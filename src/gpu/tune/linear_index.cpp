#include "gpu/tune/linear_index.h"

#include "ir/ranges.h"

namespace ws::gpu {
namespace {

using namespace ir;

constexpr int64_t max_factor = 1 << 16;
constexpr int max_depth = 8;

struct Collector {
  bool add(const Value* given, Int128 factor, int depth) {
    const Value* value = analysis::without_assumptions(given);
    if (depth == 0 || factor < -max_factor || factor > max_factor) return false;
    if (value == counter) return found.slope += static_cast<int64_t>(factor), true;
    if (analysis::is_invariant(value, loop))
      return found.terms.push_back({value, static_cast<int64_t>(factor)}), true;
    if (!value->op || value->op->operands.empty()) return false;
    const Op& op = *value->op;
    const Value* first = op.operands[0];
    const Value* last = op.operands.back();
    // An int64 wraps just as the result of `at` does.
    const auto is_exact = [&] { return value->type == DType::Int64 || never_wraps(op); };
    switch (op.opcode) {
    case Opcode::Convert:
      return first->type.is_integral() && first->range.fits(value->type.dtype) &&
             add(first, factor, depth - 1);
    case Opcode::Add:
    case Opcode::Sub:
      return is_exact() && add(first, factor, depth - 1) &&
             add(last, op.opcode == Opcode::Add ? factor : -factor, depth - 1);
    case Opcode::Mul:
      return last->is_constant() && is_exact() && add(first, factor * last->integer(), depth - 1);
    default: return false;
    }
  }

  const Op& loop;
  const Value* counter;
  LinearIndex found = {};
};

} // namespace

std::optional<LinearIndex> LinearIndex::of(const Value* index, const Op& loop,
                                           const Value* counter) {
  Collector collector{loop, counter};
  return collector.add(index, 1, max_depth) ? std::optional(collector.found) : std::nullopt;
}

Value* LinearIndex::at(Builder& b, Value* counter,
                       const std::function<Value*(const Value*)>& lookup) const {
  Value* sum = b.int64(0);
  for (const auto& [value, factor] : terms)
    sum = b.add(sum, b.mul(b.convert(lookup(value), DType::Int64), factor));
  return b.add(sum, b.mul(b.convert(counter, DType::Int64), slope));
}

} // namespace ws::gpu
