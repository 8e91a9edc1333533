// Finds the ranges that follow from branches and loops, which the builder cannot see from one op:
//
//   if 0 <= j < n: a[j]            =>    j is not negative there, so it needs no wraparound
//   while step > 0: step //= 2           step stays between 0 and its first value
//
// A loop's parameters start with the guess that they keep the ranges of their first values. The
// function is rewritten with wider guesses until each holds for the values that the loop hands on.
// By induction, those guesses are then true.

#include "optimize/refine_ranges.h"

#include "analysis/loops.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::optimize {
namespace {

using namespace ir;

constexpr int max_rounds = 8;
constexpr int max_depth = 6;
/// The last guess before giving up. It leaves an int32 room for one sum.
constexpr Int128 threshold = (Int128{1} << 30) - 1;

/// Code gets no better from a narrower range, unless one of these changes.
std::array<bool, 5> classes_of(Range range) {
  return {range.low >= 0, range.fits(DType::Int16), range.within(-threshold, threshold),
          range.fits(DType::Int32), range.fits(DType::UInt32)};
}

struct Guess {
  std::optional<Range> range; ///< Besides that of the first value.
  int failures = 0;
};

struct Guesses {
  std::map<const Value*, Guess> of_parameter;
  bool are_allowed = true;
  bool all_held = true;
};

/// The range of `value - parameter`, if the value is the parameter plus something.
std::optional<Range> growth(const Value* value, const Value* parameter, int depth = max_depth) {
  if (value == parameter) return Range{0, 0};
  const Op* op = value->op;
  if (!op || depth == 0) return std::nullopt;
  Values choices;
  if (op->opcode == Opcode::Assume) choices = {op->operands[0]};
  if (op->opcode == Opcode::Select) choices = {op->operands[1], op->operands[2]};
  if (op->opcode == Opcode::If || op->opcode == Opcode::Scope)
    for (const Op* exit : op->exits)
      choices.push_back(
          exit->operands[std::ranges::find(op->results, value) - op->results.begin()]);
  if (op->opcode == Opcode::Add)
    for (const size_t side : {0, 1})
      if (const std::optional<Range> sum = growth(op->operands[side], parameter, depth - 1)) {
        const Range added = op->operands[1 - side]->range;
        return Range{sum->low + added.low, sum->high + added.high};
      }
  std::optional<Range> all;
  for (const Value* choice : choices) {
    const std::optional<Range> one = growth(choice, parameter, depth - 1);
    if (!one) return std::nullopt;
    all = hull(all.value_or(*one), *one);
  }
  return all;
}

class RangeRefiner final : public Rewriter {
public:
  RangeRefiner(const Function& source, Builder& builder, Guesses& guesses, bool keeps_all)
      : Rewriter(source, builder), guesses_(guesses), keeps_all_(keeps_all) {}

private:
  void rewrite(const Op& op) override {
    if (!op.is_structured()) return copy(op);
    Op* twin = replacement(op) = b.open(op.opcode, lookup_all(op.operands), op.imm<Hint>());
    const bool is_if = op.opcode == Opcode::If;
    std::vector<Range> guessed;
    for (size_t at = 0; at < op.regions.size(); ++at) {
      const size_t outer = narrowed_.size();
      b.inside(*twin->regions[at], [&] {
        if (op.opcode == Opcode::Loop) guessed = guess_parameters(op, *twin);
        if (is_if) learn(op.operands[0], at == 0);
        rewrite_ops(*op.regions[at]);
      });
      for (; narrowed_.size() > outer; narrowed_.pop_back())
        bind(narrowed_.back().first, narrowed_.back().second);
    }
    b.close(*twin);
    bind_all(op.results, twin->results);
    if (op.opcode == Opcode::Loop) test_guesses(op, *twin, guessed);
    if (!is_if || b.is_terminated()) return;
    for (const size_t at : {0, 1})
      if (std::ranges::all_of(
              op.exits, [&](const Op* exit) { return op.regions[at]->contains(exit->parent); }))
        learn(op.operands[0], at == 0);
  }

  void learn(const Value* condition, bool holds, int depth = max_depth) {
    const Op* op = condition->op;
    if (!op || !op->is_pure() || op->operands.size() != 2 || depth == 0 ||
        !op->operands[0]->type.is_integral())
      return;
    const Value* x = op->operands[0];
    const Value* y = op->operands[1];
    if (op->opcode == Opcode::Xor && y->is(1)) return learn(x, !holds, depth - 1);
    if (op->opcode == (holds ? Opcode::And : Opcode::Or))
      return learn(x, holds, depth - 1), learn(y, holds, depth - 1);
    if (op->opcode == (holds ? Opcode::Eq : Opcode::Ne)) return order(x, y, 0), order(y, x, 0);
    if (op->opcode != Opcode::Lt && op->opcode != Opcode::Le) return;
    order(holds ? x : y, holds ? y : x, (op->opcode == Opcode::Lt) == holds ? 1 : 0);
  }

  /// Learns that `low + gap <= high`.
  void order(const Value* low, const Value* high, int gap) {
    const Range lows = lookup(low)->range;
    const Range highs = lookup(high)->range;
    narrow(low, {lows.low, highs.high - gap});
    narrow(high, {lows.low + gap, highs.high});
  }

  void narrow(const Value* value, Range range) {
    Value* before = lookup(value);
    range = {std::max(range.low, before->range.low), std::min(range.high, before->range.high)};
    // In a short array, any tighter range may decide a bounds check.
    const bool is_useful =
        keeps_all_ || range.fits(DType::Int16) || classes_of(range) != classes_of(before->range);
    if (!is_useful || range.low > range.high || before->range.within(range.low, range.high)) return;
    narrowed_.emplace_back(value, before);
    bind(value, b.assume(before, range.low, range.high));
    has_changed = true;
    const Op* conversion = defined_by(value, Opcode::Convert);
    const Value* original = conversion ? conversion->operands[0] : nullptr;
    if (original && original->type.is_integral() && original->range.fits(value->type.dtype))
      narrow(original, range);
  }

  std::vector<Range> guess_parameters(const Op& loop, const Op& twin) {
    std::vector<Range> guessed;
    for (size_t at = 0; at < loop.operands.size(); ++at) {
      Value* parameter = twin.body().parameters[at];
      const Range first = twin.operands[at]->range;
      Range range = parameter->range;
      if (guesses_.are_allowed && parameter->type.is_integral() && parameter->type.bytes() >= 4)
        range =
            hull(first, guesses_.of_parameter[loop.body().parameters[at]].range.value_or(first));
      const bool is_useful =
          parameter->type.is_integral() && classes_of(range) != classes_of(parameter->range);
      has_changed |= is_useful;
      guessed.push_back(is_useful ? range : parameter->range);
      bind(loop.body().parameters[at],
           is_useful ? b.assume(parameter, range.low, range.high) : parameter);
    }
    return guessed;
  }

  void test_guesses(const Op& loop, const Op& twin, const std::vector<Range>& guessed) {
    const Values* next = repeated_values(twin);
    const std::optional<int64_t> trips = analysis::max_trips(loop);
    const std::optional<analysis::CountedLoop> counted = analysis::CountedLoop::of(loop);
    for (size_t at = 0; next && at < guessed.size(); ++at) {
      const auto is_covered = [&](Range range) {
        return range.within(guessed[at].low, guessed[at].high);
      };
      const Range all = twin.body().parameters[at]->range;
      Range reach = (*next)[at]->range;
      if (is_covered(reach)) continue;
      bool is_sum = false;
      // A sum of a known number of terms has a range, although that is not kept by one round.
      // The counter gets a better one from its test.
      if (const std::optional<Range> added = growth((*next)[at], twin.body().parameters[at]);
          added && trips && !(counted && counted->position == at)) {
        const Range first = twin.operands[at]->range;
        const Range sum{first.low + *trips * std::min<Int128>(added->low, 0),
                        first.high + *trips * std::max<Int128>(added->high, 0)};
        is_sum = sum.within(all.low, all.high);
        if (is_sum) reach = sum;
        if (is_covered(reach)) continue;
      }
      guesses_.all_held = false;
      Guess& guess = guesses_.of_parameter[loop.body().parameters[at]];
      reach = hull(reach, guessed[at]);
      if (++guess.failures > (is_sum ? 2 : 1))
        reach = {reach.low >= 0                                  ? 0
                 : reach.low >= -threshold && guess.failures < 4 ? -threshold
                                                                 : all.low,
                 reach.high <= threshold ? threshold : all.high};
      guess.range = reach;
    }
  }

  Guesses& guesses_;
  bool keeps_all_;
  /// Source values with a narrower replacement in the current region, and what they had before.
  std::vector<std::pair<const Value*, Value*>> narrowed_;
};

} // namespace

FunctionPtr refine_ranges(const Function& kernel, bool keeps_all) {
  Guesses guesses;
  for (int round = 1;; ++round) {
    guesses.are_allowed = round < max_rounds;
    guesses.all_held = true;
    FunctionPtr result = rewritten_if_changed<RangeRefiner>(kernel, guesses, keeps_all);
    if (guesses.all_held) return result;
  }
}

} // namespace ws::optimize
