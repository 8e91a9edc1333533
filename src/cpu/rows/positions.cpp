// Rewrites a kernel in terms of a thread's position in a whole row of the grid:
//
//   i = blockIdx.x * blockDim.x + threadIdx.x     =>     i = position
//   t = threadIdx.x                                      t = position % blockDim.x
//
// These are the same numbers, but the first now counts on from one block into the next.

#include "cpu/rows/positions.h"

#include "ir/ranges.h"
#include "ir/rewriter.h"
#include "optimize/simplify.h"
#include "types/launch_shape.h"

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int max_sum_depth = 3;

/// The op that computes this number, before any promises and widenings.
const Op* origin_of(const Value* value) {
  const Op* op = value->op;
  if (!op) return nullptr;
  const bool keeps_number = op->opcode == Opcode::Assume ||
                            (op->opcode == Opcode::Convert && op->operands[0]->type.is_integral() &&
                             op->operands[0]->range.fits(value->type.dtype));
  return keeps_number ? origin_of(op->operands[0]) : op;
}

bool is_along(const Op* op, Opcode opcode, int axis) {
  return op && op->opcode == opcode && op->imm() == axis;
}

void collect_terms(const Value* value, int depth, std::vector<const Value*>& terms) {
  const Op* sum = defined_by(value, Opcode::Add);
  if (!sum || depth == 0) return terms.push_back(value);
  for (const Value* operand : sum->operands) collect_terms(operand, depth - 1, terms);
}

/// Adds the parameters, and replaces the sums that spell out a position.
class SumReplacer final : public Rewriter {
public:
  SumReplacer(const Function& source, Builder& builder, int axis, std::optional<int64_t> width)
      : Rewriter(source, builder), axis_(axis), width_(width) {}

private:
  void rewrite(const Op& op) override {
    if (&op == source.root().body().ops.front())
      for (const DType dtype : {DType::Int64, DType::Int32, DType::Int32, DType::Int32})
        b.function().add_parameter(b.region(), dtype);
    if (op.opcode != Opcode::Add || !op.result()->type.is_integral()) return copy(op);

    std::vector<const Value*> terms;
    collect_terms(op.result(), max_sum_depth, terms);
    const auto start = std::ranges::find_if(terms, [&](auto* term) { return starts_block(term); });
    const auto thread = std::ranges::find_if(
        terms, [&](auto* term) { return is_along(origin_of(term), Opcode::ThreadIdx, axis_); });
    if (start == terms.end() || thread == terms.end()) return copy(op);

    Value* sum = b.convert(RowParameters::of(b.function()).position, op.result()->type.dtype);
    for (auto term = terms.begin(); term != terms.end(); ++term)
      if (term != start && term != thread) sum = b.add(sum, lookup(*term));
    bind(op.result(), b.assume(sum, op.result()->range.low, op.result()->range.high));
    has_changed = true;
  }

  /// Whether it is blockIdx * blockDim.
  bool starts_block(const Value* term) const {
    const Op* product = origin_of(term);
    if (!product || product->opcode != Opcode::Mul ||
        (product->result()->type != term->type && !never_wraps(*product)))
      return false;
    const auto multiplies = [&](const Value* block, const Value* size) {
      return is_along(origin_of(block), Opcode::BlockIdx, axis_) &&
             (width_ ? size->is(*width_) : is_along(origin_of(size), Opcode::BlockDim, axis_));
    };
    const Values& factors = product->operands;
    return multiplies(factors[0], factors[1]) || multiplies(factors[1], factors[0]);
  }

  int axis_;
  std::optional<int64_t> width_;
};

/// Replaces the coordinates that are left.
class CoordinateReplacer final : public Rewriter {
public:
  CoordinateReplacer(const Function& source, Builder& builder, int axis,
                     std::optional<int64_t> width)
      : Rewriter(source, builder), axis_(axis), width_(width) {}

private:
  void rewrite(const Op& op) override {
    const bool is_thread = op.opcode == Opcode::ThreadIdx;
    if (!is_thread && !is_along(&op, Opcode::BlockIdx, axis_)) return copy(op);
    const RowParameters row = RowParameters::of(b.function());
    Value* found = op.imm() == 2 ? row.depth : row.across;
    if (op.imm() == axis_) {
      Value* width = width_ ? b.int64(*width_)
                            : b.convert(b.emit(Opcode::BlockDim, DType::Int32, {}, {.imm = axis_}),
                                        DType::Int64);
      found = b.binary(is_thread ? Opcode::FloorMod : Opcode::FloorDiv, row.position, width);
    }
    const Range range = op.result()->range;
    bind(op.result(), b.convert(b.assume(found, range.low, range.high), DType::Int32));
  }

  int axis_;
  std::optional<int64_t> width_;
};

} // namespace

FunctionPtr name_positions(const Function& kernel, int axis, std::optional<int64_t> width) {
  FunctionPtr code = rewritten_if_changed<SumReplacer>(kernel, axis, width);
  if (!code) return nullptr;
  code = optimize::simplify(*code);
  // Then each block would be a stretch of its own, and too short for a gang.
  const bool sees_blocks = contains_if(code->root(), [&](const Op& op) {
    return is_along(&op, Opcode::ThreadIdx, axis) || is_along(&op, Opcode::BlockIdx, axis);
  });
  if (sees_blocks && width.value_or(warp_size) < warp_size) return nullptr;
  return rewritten<CoordinateReplacer>(*code, axis, width);
}

} // namespace ws::cpu
