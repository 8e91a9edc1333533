// In a stretch, positions are worked out for the first thread alone. Each other thread adds its
// share of the step only where a value meets memory or something opaque:
//
//   x = position % w                 x = position % w              once for the stretch
//   if x > 0:                  =>    if x > 0:                     the same for every thread
//       v = a[x - 1]                     v = a[x - 1 + done + lane]     with no bounds check
//
// The planner has ended the stretch before any thread for which that would not be true.

#include "cpu/rows/stretch_body.h"

#include "cpu/rows/positions.h"
#include "ir/rewriter.h"

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int max_speculated_ops = 16;

class StretchBody final : public Rewriter {
public:
  StretchBody(const Function& row, Builder& builder, const Steps& steps, int lanes,
              BoundsProof proof)
      : Rewriter(row, builder), steps_(steps), lanes_(lanes), proof_(proof),
        has_periods_(contains_if(row.root(), [&](const Op& op) {
          return steps.decision(op) == Steps::Decision::Period;
        })) {}

  /// The thread's own value.
  Value* lookup(const Value* value) override {
    const int64_t step = steps_.step(value).value_or(0);
    if (step == 0) return first(value);
    Value* done = b.assume(RowParameters::of(b.function()).done, 0, max_stretch);
    Value* lane = b.emit(Opcode::GangLane, DType::Int32, {}, {.imm = lanes_});
    Value* travel = b.mul(b.convert(b.add(done, lane), value->type.dtype), std::abs(step));
    return within_range_of(value,
                           b.binary(step > 0 ? Opcode::Add : Opcode::Sub, first(value), travel));
  }

private:
  /// The value in the stretch's first thread, unless it is opaque.
  Value* first(const Value* value) { return Rewriter::lookup(value); }

  Value* within_range_of(const Value* value, Value* computed) {
    return b.assume(computed, value->range.low, value->range.high);
  }

  Values handed_to(const Values& receivers, const Values& given) {
    Values values;
    for (size_t at = 0; at < given.size(); ++at)
      values.push_back(steps_.is_opaque(receivers[at]) ? lookup(given[at]) : first(given[at]));
    return values;
  }

  void rewrite(const Op& op) override {
    if (op.is_pure() && !steps_.is_opaque(op.result())) return rewrite_for_first(op);
    int budget = max_speculated_ops;
    if (op.opcode == Opcode::If && can_run_both_arms(op, budget)) return run_both_arms(op);
    switch (op.opcode) {
    case Opcode::Exit: return copy_with(op, handed_to(op.target->results, op.operands));
    case Opcode::Repeat: return copy_with(op, handed_to(op.parent->parameters, op.operands));
    case Opcode::Loop: return rewrite_loop(op);
    case Opcode::Check: return steps_.is_proved(op) ? void() : copy(op);
    default:
      copy(op);
      if (steps_.is_proved(op)) b.region().ops.back()->attributes.proof = proof_;
      // Stretches may be short then, and a cache line that two of them share must not be streamed.
      if (op.opcode == Opcode::Store && has_periods_)
        b.region().ops.back()->attributes.imm = static_cast<int64_t>(StoreKind::Plain);
    }
  }

  /// The first thread may not come this way, so only what is fixed keeps its range.
  void rewrite_for_first(const Op& op) {
    Value* result = nullptr;
    if (op.opcode == Opcode::Assume) {
      result = first(op.operands[0]);
    } else {
      Values operands;
      for (const Value* operand : op.operands) operands.push_back(first(operand));
      result = b.emit(op.opcode, op.result()->type, std::move(operands), op.attributes);
    }
    bind(op.result(), steps_.is_fixed(op.result()) ? within_range_of(op.result(), result) : result);
  }

  /// The planner has gone through both arms of a blind If, so their loads are safe in any thread.
  bool can_run_both_arms(const Op& branch, int& budget) const {
    const auto is_harmless = [&](const Op* op) {
      if (op->is_terminator()) return op->target == &branch;
      if (--budget < 0) return false;
      if (op->opcode == Opcode::If) return can_run_both_arms(*op, budget);
      if (op->opcode == Opcode::Load) return steps_.is_proved(*op) && is_parameter(op->operands[0]);
      return op->is_pure() && !op->has(trait::is_slow) && op->opcode != Opcode::Assume;
    };
    return steps_.is_opaque(branch.operands[0]) &&
           std::ranges::all_of(branch.regions, [&](const Region* arm) {
             return std::ranges::all_of(arm->ops, is_harmless);
           });
  }

  void run_both_arms(const Op& branch) {
    for (const Region* arm : branch.regions)
      for (const Op* op : std::span(arm->ops).first(arm->ops.size() - 1)) {
        b.location = op->location;
        rewrite(*op);
      }
    const Values chosen = lookup_all(branch.regions[0]->ops.back()->operands);
    const Values otherwise = lookup_all(branch.regions[1]->ops.back()->operands);
    for (size_t at = 0; at < chosen.size(); ++at)
      bind(branch.results[at], b.select(lookup(branch.operands[0]), chosen[at], otherwise[at]));
  }

  void rewrite_loop(const Op& loop) {
    const Region& body = loop.body();
    Op* twin = replacement(loop) =
        b.open(Opcode::Loop, handed_to(body.parameters, loop.operands), loop.imm<Hint>());
    bind_all(body.parameters, twin->body().parameters);
    b.inside(twin->body(), [&] { rewrite_ops(body); });
    b.close(*twin);
    bind_all(loop.results, twin->results);
  }

  const Steps& steps_;
  int lanes_;
  BoundsProof proof_;
  bool has_periods_;
};

} // namespace

FunctionPtr build_stretch_body(const Function& row, const Steps& steps, int lanes,
                               BoundsProof proof) {
  return rewritten<StretchBody>(row, steps, lanes, proof);
}

} // namespace ws::cpu
