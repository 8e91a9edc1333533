// When each thread goes along a row of its own, the rounds of its loop make better lanes than the
// threads of a gang do:
//
//   for f in range(n):                 if every index is in bounds in the first and the last round:
//       out[i, f] += x[k, f]     =>        while 32 rounds are left: out[i, f : f + 32] += ...
//                                          while 8 are left: the same
//                                      the loop as it was, for the rest
//
// It needs analysis::IndependentRounds. The vectors cannot fault, so any error comes from the loop
// as it was. Their code is that of a gang in which lane k runs round f + k.

#include "cpu/vectorize/inner_loops.h"

#include "analysis/independent_rounds.h"
#include "cpu/vectorize/vectorize.h"
#include "ir/rewriter.h"
#include "optimize/simplify.h"

namespace ws::cpu {
namespace {

using namespace ir;
using analysis::IndependentRounds;

constexpr std::array lane_counts{warp_size, 8};
/// Each triples its code.
constexpr int max_loops = 8;

/// Makes one round into a function. It takes the gang's first counter, and then `inputs`.
class RoundExtractor final : public Rewriter {
public:
  RoundExtractor(const Function& source, Builder& builder, const IndependentRounds& rounds)
      : Rewriter(source, builder), rounds_(rounds) {}

  std::vector<const Value*> inputs;

  void extract(const Op& loop, int lanes) {
    const Value* counter = rounds_.counted.counter;
    Value* lane = b.emit(Opcode::GangLane, DType::Int32, {}, {.imm = lanes});
    bind(counter, b.add(new_parameter(counter->type), b.convert(lane, counter->type.dtype)));
    rewrite_ops(loop.body());
  }

  Value* lookup(const Value* value) override {
    if (value->is_constant() || !rounds_.is_fixed(value)) return Rewriter::lookup(value);
    if (!is_bound(value)) inputs.push_back(value), bind(value, new_parameter(value->type));
    Value* given = Rewriter::lookup(value);
    return value->type.is_integral() ? b.assume(given, value->range.low, value->range.high) : given;
  }

private:
  Value* new_parameter(Type type) {
    return b.function().add_parameter(b.function().root().body(), type);
  }

  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Repeat) return b.exit(b.function().root());
    if (&op == rounds_.counted.test || op.opcode == Opcode::Check ||
        (!op.results.empty() && rounds_.is_fixed(op.result())))
      return;
    copy(op);
    if (is_access(op)) b.region().ops.back()->attributes.proof = BoundsProof::AllLanes;
  }

  const IndependentRounds& rounds_;
};

class WholeGang final : public Rewriter {
public:
  WholeGang(const Function& source, Builder& builder, uint32_t mask)
      : Rewriter(source, builder), mask_(mask) {}

private:
  void rewrite(const Op& op) override {
    op.opcode == Opcode::GangMask ? bind(op.result(), b.uint32(mask_)) : copy(op);
  }

  uint32_t mask_;
};

class LoopVectorizer final : public Rewriter {
public:
  LoopVectorizer(const Function& source, Builder& builder, bool are_arguments_apart,
                 VectorUnit unit)
      : Rewriter(source, builder), aliasing_(source, are_arguments_apart), unit_(unit) {}

private:
  void rewrite(const Op& op) override {
    const std::optional<IndependentRounds> rounds = IndependentRounds::of(op, aliasing_);
    if (!rounds || analysis::max_trips(op).value_or(INT64_MAX) <= lane_counts.back() ||
        ++loops_ > max_loops)
      return copy(op);
    has_changed = true;
    Op* rest = replacement(op) = b.open(Opcode::Loop, {run_vectors(op, *rounds)}, Hint::KeepRolled);
    bind_all(op.body().parameters, rest->body().parameters);
    b.inside(rest->body(), [&] { rewrite_ops(op.body()); });
    b.close(*rest);
    bind_all(op.results, rest->results);
  }

  /// Returns the counter of the first round that is left.
  Value* run_vectors(const Op& loop, const IndependentRounds& rounds) {
    loop_ = &loop, rounds_ = &rounds, early_.clear();
    is_safe_ = b.boolean(true);
    Value* start = lookup(rounds.counted.start);
    Value* stop = in_round(rounds.counted.stop, start);
    Value* count = b.sub(b.convert(stop, DType::Int64), b.convert(start, DType::Int64));
    require(b.bit_and(b.lt(start, stop), b.le(lane_counts.back(), count)));
    // In the program's order, since a Check guards the view that a later load reads.
    walk(loop, [&](const Op& op) {
      if (op.opcode == Opcode::Check) require(in_round(op.operands[0], start));
      else if (op.opcode == Opcode::Load && rounds.is_fixed(op.result()))
        in_round(op.result(), start);
      else if (is_access(op)) require_row(op, start, b.sub(stop, 1), count);
    });
    const auto in_vectors = [&] {
      Value* next = start;
      for (const int lanes : lane_counts) next = run_gangs(next, stop, lanes);
      return Values{next};
    };
    return b.branch(is_safe_, in_vectors, [&] { return Values{start}; })[0];
  }

  void require(Value* condition) { is_safe_ = b.bit_and(is_safe_, condition); }

  void require_row(const Op& access, Value* first_counter, Value* last_counter, Value* count) {
    for (const Axis& axis : Access::of(access).axes) {
      Value* extent = in_round(axis.extent, first_counter);
      Value* first = b.convert(in_round(axis.index, first_counter), DType::Int64);
      require(b.is_index_below(first, extent));
      if (rounds_->is_fixed(axis.index)) continue;
      Value* last = b.convert(in_round(axis.index, last_counter), DType::Int64);
      require(b.is_index_below(last, extent));
      require(b.eq(b.sub(last, first), b.sub(count, 1)));
    }
  }

  /// A fixed or a moving value, worked out before the loop. Promises are left out, since the loop
  /// may not get as far as them.
  Value* in_round(const Value* value, Value* counter) {
    if (!loop_->body().contains(value->region)) return lookup(value);
    if (value == rounds_->counted.counter) return counter;
    Value*& made = early_[{value, rounds_->is_fixed(value) ? nullptr : counter}];
    if (made) return made;
    const Op& op = *value->op;
    if (op.opcode == Opcode::Assume) return made = in_round(op.operands[0], counter);
    Values operands;
    for (const Value* operand : op.operands) operands.push_back(in_round(operand, counter));
    if (op.is_pure()) return made = b.emit(op.opcode, value->type, operands, op.attributes);

    for (const Axis& axis : Access::of(op.opcode, operands).axes)
      require(b.is_index_below(b.convert(axis.index, DType::Int64), axis.extent));
    Attributes proved = op.attributes;
    proved.proof = BoundsProof::AllLanes;
    return made = b.branch(
               is_safe_, [&] { return Values{b.emit(op.opcode, value->type, operands, proved)}; },
               [&] { return Values{b.constant(value->type, 0)}; })[0];
  }

  Value* run_gangs(Value* first, Value* stop, int lanes) {
    Function round(source.name());
    Builder builder(round);
    RoundExtractor extractor(source, builder, *rounds_);
    extractor.extract(*loop_, lanes);
    Phases phases;
    phases.push_back({optimize::simplify(round)});
    const GangLayout layout = GangLayout::of_warps({lanes, 1, 1}, lanes);
    const FunctionPtr gang =
        vectorize(*phases[0].function, 0, layout, GangConvergence(phases, lanes), unit_);

    Values arguments{nullptr};
    for (const Value* input : extractor.inputs) arguments.push_back(in_round(input, nullptr));
    const auto run_gang = [&](Op& loop, const Values& counter) {
      Value* left = b.sub(b.convert(stop, DType::Int64), b.convert(counter[0], DType::Int64));
      b.exit_if(b.lt(left, lanes), loop, counter);
      arguments[0] = counter[0];
      WholeGang(*gang, b, layout.full_mask()).rewrite_inline(arguments);
      return Values{b.add(counter[0], lanes)};
    };
    return b.loop({first}, run_gang, Hint::KeepRolled)[0];
  }

  analysis::Aliasing aliasing_;
  VectorUnit unit_;
  int loops_ = 0;

  // The loop that is being rewritten.
  const Op* loop_ = nullptr;
  const IndependentRounds* rounds_ = nullptr;
  std::map<std::pair<const Value*, const Value*>, Value*> early_; ///< By value and counter.
  Value* is_safe_ = nullptr;
};

} // namespace

FunctionPtr vectorize_inner_loops(const Function& phase, bool are_arguments_apart,
                                  VectorUnit unit) {
  return rewritten_if_changed<LoopVectorizer>(phase, are_arguments_apart, unit);
}

} // namespace ws::cpu
