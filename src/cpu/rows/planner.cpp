// The planner runs only the integer code of a stretch's first thread, and notes how far each of its
// decisions holds:
//
//   if i < n:                     limit = n - i if i < n else any
//       if a[i] > 0:        =>    if i < n:
//           b[i + 1] = 0              limit = min(limit, a.size - i, b.size - i - 1)
//
// It cannot tell which way an opaque test goes, so it goes both ways, one after the other. An Exit
// from inside a blind op then only ends the current part of that op.

#include "cpu/rows/planner.h"

#include "analysis/dependence.h"
#include "analysis/loops.h"
#include "cpu/rows/stretch_limit.h"
#include "ir/ranges.h"
#include "ir/rewriter.h"

#include <utility>

namespace ws::cpu {
namespace {

using namespace ir;
using analysis::CountedLoop;

/// The planner gives up after this many rounds of loops.
constexpr int max_rounds = 4096;

/// Finds whether a loop's first and last rounds speak for all. They do if each index in it is
/// linear in the counter, and nothing else that matters changes from round to round.
class EndRounds {
public:
  EndRounds(const Op& loop, const CountedLoop& counted, const Steps& steps)
      : loop_(loop), counted_(counted), steps_(steps),
        changing_(analysis::dependent_values(
            loop, [](const Op&) { return false; }, std::mem_fn(&Op::is_pure),
            {loop.body().parameters.begin(), loop.body().parameters.end()})) {}

  bool suffice() const {
    return counted_.tests_nothing_else && counted_.step->is_constant() &&
           counted_.step->integer() > 0 &&
           never_wraps(*(*repeated_values(loop_))[counted_.position]->op) &&
           !contains_if(loop_, [this](const Op& op) { return needs_every_round(op); });
  }

private:
  bool changes(const Value* value) const {
    return changing_.contains(value) && !steps_.is_opaque(value);
  }

  bool is_linear(const Value* value, int depth = 12) const {
    if (!changes(value) || value == counted_.counter) return true;
    const Op* op = value->op;
    if (!op || !op->is_pure() || depth == 0) return false;
    const Values& operands = op->operands;
    switch (op->opcode) {
    case Opcode::Assume: return is_linear(operands[0], depth - 1);
    case Opcode::Convert:
      return operands[0]->range.fits(value->type.dtype) && is_linear(operands[0], depth - 1);
    case Opcode::Mul:
      if (changes(operands[0]) && changes(operands[1])) return false;
      [[fallthrough]];
    case Opcode::Add:
    case Opcode::Sub:
      return never_wraps(*op) && is_linear(operands[0], depth - 1) &&
             is_linear(operands[1], depth - 1);
    default: return false;
    }
  }

  bool is_linear_order(const Value* condition) const {
    const Op* op = condition->op;
    return op && (op->opcode == Opcode::Lt || op->opcode == Opcode::Le) &&
           is_linear(op->operands[0]) && is_linear(op->operands[1]);
  }

  bool needs_every_round(const Op& op) const {
    const auto any_changes = [&](const Values& values) {
      return std::ranges::any_of(values, [this](const Value* value) { return changes(value); });
    };
    if (op.opcode == Opcode::If) return &op != counted_.test && changes(op.operands[0]);
    if (op.opcode == Opcode::Exit)
      return op.target->body().contains(&loop_.body()) && any_changes(op.target->results);
    if (op.opcode == Opcode::Check)
      return changes(op.operands[0]) && !is_linear_order(op.operands[0]);
    if (steps_.is_proved(op))
      return std::ranges::any_of(Access::of(op).axes, [&](const Axis& axis) {
        return changes(axis.extent) || !is_linear(axis.index);
      });
    return steps_.decision(op) != Steps::Decision::None && changes(op.result()) &&
           op.result() != counted_.test->operands[0];
  }

  const Op& loop_;
  const CountedLoop& counted_;
  const Steps& steps_;
  std::set<const Value*> changing_;
};

class Planner final : public Rewriter {
public:
  Planner(const Function& row, Builder& builder, const Steps& steps)
      : Rewriter(row, builder), steps_(steps), limit_(builder),
        rounds_(builder, builder.constant(DType::Int32, 0)) {}

  void build() {
    bind_all(source.parameters(), b.function().parameters());
    visit_once(source.root(), source.root().body());
    if (!b.is_terminated()) b.exit(b.function().root(), {limit_.get()});
  }

private:
  void rewrite(const Op& op) override {
    if (op.is_structured() || op.is_terminator()) limit_.settle();
    if (op.is_structured()) return rewrite_structured(op);
    if (op.opcode == Opcode::Repeat) return rewrite_repeat(op);
    if (op.is_terminator()) return rewrite_exit(op);
    if (steps_.is_proved(op)) return prove(op);
    if (!op.is_pure() || steps_.is_opaque(op.result())) return;
    // A promise holds only where the thread really goes.
    if (op.opcode == Opcode::Assume) {
      const Range range = is_certain_ ? op.result()->range : Range::of(op.result()->type.dtype);
      return bind(op.result(), b.assume(lookup(op.operands[0]), range.low, range.high));
    }
    limit_.keep_decision(op, steps_, lookup_all(op.operands));
    copy(op);
  }

  void prove(const Op& op) {
    if (op.opcode == Opcode::Check) return limit_.require(lookup(op.operands[0]), 0);
    for (const Axis& axis : Access::of(op).axes) {
      Value* index = lookup(axis.index);
      limit_.keep_in_bounds(index, steps_.step(axis.index).value_or(0), lookup(axis.extent));
    }
  }

  /// The replacements of those `given` values whose `receivers` are not opaque.
  Values lookup_known(const Values& receivers, const Values& given) {
    return lookup_kept(receivers, given,
                       [this](const Value* value) { return !steps_.is_opaque(value); });
  }

  void bind_known(const Values& receivers, const Values& kept) {
    bind_kept(receivers, kept, [this](const Value* value) { return !steps_.is_opaque(value); });
  }

  void visit_once(const Op& op, const Region& region) {
    Op* scope = replacement(op) = b.open(Opcode::Scope);
    b.inside(scope->body(), [&] { rewrite_ops(region); });
    b.close(*scope);
  }

  void rewrite_structured(const Op& op) {
    const bool is_loop = op.opcode == Opcode::Loop;
    const bool was_certain = std::exchange(is_certain_, is_certain_ && !steps_.is_blind(op));
    if (steps_.is_blind(op) && !(is_loop && steps_.can_follow(op))) {
      for (const Region* region : op.regions)
        if (!b.is_terminated()) visit_once(op, *region);
    } else {
      Op* twin = replacement(op) = b.open(op.opcode,
                                          is_loop ? lookup_known(op.body().parameters, op.operands)
                                                  : lookup_all(op.operands),
                                          is_loop ? Hint::KeepRolled : Hint::None);
      for (size_t at = 0; at < op.regions.size(); ++at) {
        bind_known(op.regions[at]->parameters, twin->regions[at]->parameters);
        b.inside(*twin->regions[at], [&] { rewrite_ops(*op.regions[at]); });
      }
      b.close(*twin);
      bind_known(op.results, twin->results);
    }
    is_certain_ = was_certain && !has_passed_exit_;
  }

  /// The source's Unreachable can be reached here, after an op whose Exits were passed over.
  void rewrite_exit(const Op& exit) {
    const Op* left = exit.enclosing();
    while (left != exit.target && left->enclosing() && !steps_.is_blind(*left))
      left = left->enclosing();
    has_passed_exit_ |= exit.target && left != exit.target;
    b.exit(*replacement(*left),
           left == exit.target ? lookup_known(left->results, exit.operands) : Values{});
  }

  void rewrite_repeat(const Op& repeat) {
    const Op& loop = *repeat.enclosing();
    if (!steps_.can_follow(loop)) return b.exit(*replacement(loop));
    const Values& parameters = loop.body().parameters;
    Values next = lookup_known(parameters, repeat.operands);
    const std::optional<CountedLoop> counted = CountedLoop::of(loop);
    if (counted && !steps_.is_opaque(counted->counter) && !steps_.is_opaque(counted->stop) &&
        EndRounds(loop, *counted, steps_).suffice()) {
      const auto is_known = [&](const Value* value) { return !steps_.is_opaque(value); };
      Value*& counter =
          next.at(std::ranges::count_if(std::span(parameters).first(counted->position), is_known));
      counter = b.max(counter, last_counter(*counted));
    } else {
      rounds_.set(b.add(rounds_.get(), 1));
      b.exit_if(b.lt(max_rounds, rounds_.get()), b.function().root(),
                {b.constant(DType::Int32, 0)});
    }
    b.repeat(std::move(next));
  }

  Value* last_counter(const CountedLoop& loop) {
    Value* below_stop = b.sub(lookup(loop.stop), 1);
    const DType dtype = below_stop->type.dtype;
    Value* distance = b.convert(b.sub(below_stop, lookup(loop.start)), unsigned_of(dtype));
    return b.sub(below_stop, b.convert(b.floor_mod(distance, loop.step->integer()), dtype));
  }

  const Steps& steps_;
  StretchLimit limit_;
  Variable rounds_;
  bool is_certain_ = true; ///< The first thread does run the code that is being visited.
  bool has_passed_exit_ = false;
};

} // namespace

FunctionPtr build_planner(const Function& row, const Steps& steps) {
  FunctionPtr planner = with_parameters_of(row);
  Builder builder(*planner);
  Planner(row, builder, steps).build();
  return planner;
}

} // namespace ws::cpu
