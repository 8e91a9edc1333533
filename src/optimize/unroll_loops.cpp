// Writes out the rounds of a short loop, so that its counter is a constant in each:
//
//   for d in range(-1, 2):           total += a[i - 1]
//       if d != 0:             =>    total += a[i + 1]
//           total += a[i + d]
//
// Later passes then see fixed neighbours, constant indices and shuffles by a known distance. It
// needs the loop's first test to follow from constants in every round. The rounds keep their order
// and their exits. A loop that waits for its block, or whose copies would be large, is left alone.

#include "optimize/unroll_loops.h"

#include "ir/rewriter.h"

#include <algorithm>

namespace ws::optimize {
namespace {

using namespace ir;

constexpr int max_rounds = 16;
/// Sizes are in ops, with more for those that become many.
constexpr int64_t access_size = 10;
constexpr int64_t max_loop_size = 1000;
constexpr int64_t max_growth = 3000;
constexpr Traits handled =
    trait::solitary | trait::shares | trait::sees_warp | trait::waits_for_warp;

/// With a constant index, an element of a table or of a local array becomes a plain value.
bool stays_an_access(const Op& op) {
  const Allocation* memory = is_access(op) ? allocation_of(op.operands[0]) : nullptr;
  return is_access(op) && (!memory || memory->is_shared());
}

/// Follows the constants of a loop from round to round.
class RoundCounter {
public:
  /// `outside` gives the constant that a value from outside the loop is, or null.
  using Constants = std::function<const Value*(const Value*)>;

  RoundCounter(const Op& loop, const Constants& outside) : loop_(loop), outside_(outside) {}

  /// How many times the first test lets the loop go on.
  std::optional<int> count() {
    const std::vector<Op*>& ops = loop_.body().ops;
    const Op& test = **std::ranges::find_if_not(ops, &Op::is_pure);
    if (test.opcode != Opcode::If || !repeated_values(loop_)) return std::nullopt;
    Values state = constants_of(loop_.operands);
    for (int round = 0; round <= max_rounds; ++round) {
      for (size_t at = 0; at < state.size(); ++at) known_[loop_.body().parameters[at]] = state[at];
      for (const Op* op : ops)
        if (op->is_pure()) known_[op->result()] = evaluate(*op);
      const Value* condition = constant_of(test.operands[0]);
      if (!condition) return std::nullopt;
      if (always_leaves(*test.regions[condition->is(1) ? 0 : 1])) return round;
      state = constants_of(*repeated_values(loop_));
    }
    return std::nullopt;
  }

private:
  static bool always_leaves(const Region& arm) {
    return std::ranges::none_of(arm.owner->exits,
                                [&](const Op* exit) { return arm.contains(exit->parent); });
  }

  Value* constant_of(const Value* value) {
    if (loop_.body().contains(value->region)) return known_[value];
    const Value* constant = value->is_constant() ? value : outside_(value);
    return constant && constant->type.is_integral() ? b_.constant(value->type, constant->integer())
                                                    : nullptr;
  }

  Values constants_of(const Values& values) {
    Values constants;
    for (const Value* value : values) constants.push_back(constant_of(value));
    return constants;
  }

  Value* evaluate(const Op& op) {
    const Values operands = constants_of(op.operands);
    if (operands.empty() || std::ranges::count(operands, nullptr) > 0) return nullptr;
    Value* result = b_.emit(op.opcode, op.result()->type, operands, op.attributes);
    return result->is_constant() ? result : nullptr;
  }

  const Op& loop_;
  const Constants& outside_;
  Function scratch_{"rounds"};
  Builder b_{scratch_};
  std::unordered_map<const Value*, Value*> known_;
};

class Unroller final : public Rewriter {
public:
  Unroller(const Function& source, Builder& builder)
      : Rewriter(source, builder), sizes_(source.op_count()) {
    measure(source.root());
  }

private:
  /// Returns the op's size once the loops in it whose rounds are evident are unrolled.
  int64_t measure(const Op& op) {
    int64_t size =
        stays_an_access(op) || op.has(trait::is_slow | trait::sees_warp) ? access_size : 1;
    for (const Region* region : op.regions)
      for (const Op* inner : region->ops) size += measure(*inner);
    sizes_[op.id] = size;
    if (op.opcode != Opcode::Loop) return size;
    const int rounds = RoundCounter(op, [](const Value*) { return nullptr; }).count().value_or(1);
    return rounds * size <= max_loop_size ? std::max(rounds, 1) * size : size;
  }

  void rewrite(const Op& op) override {
    const std::optional<int> rounds = op.opcode == Opcode::Loop ? rounds_of(op) : std::nullopt;
    if (!rounds) return copy(op);
    has_changed = true;
    replace_with_scope(op, [&] {
      Values state = lookup_all(op.operands);
      for (int round = 0; round <= *rounds && !b.is_terminated(); ++round)
        state = emit_round(op, state);
      if (!b.is_terminated()) b.append(Opcode::Unreachable);
    });
  }

  std::optional<int> rounds_of(const Op& loop) {
    if (loop.imm<Hint>() == Hint::KeepRolled || sizes_[loop.id] > max_loop_size ||
        static_cast<int64_t>(b.function().op_count() - source.op_count()) > max_growth)
      return std::nullopt;
    const RoundCounter::Constants outside = [this](const Value* value) {
      const Value* now = lookup(value);
      return now->is_constant() ? now : nullptr;
    };
    const std::optional<int> rounds = RoundCounter(loop, outside).count();
    const bool fits = rounds && *rounds * sizes_[loop.id] <= max_loop_size;
    return fits && traits_within(loop).within(handled) ? rounds : std::nullopt;
  }

  /// Returns the state for the next round, if one may follow.
  Values emit_round(const Op& loop, const Values& state) {
    bind_all(loop.body().parameters, state);
    for (const Op* op : loop.body().ops) {
      if (b.is_terminated()) break;
      if (op->opcode == Opcode::Repeat) return lookup_all(op->operands);
      b.location = op->location;
      rewrite(*op);
    }
    return {};
  }

  std::vector<int64_t> sizes_;
};

} // namespace

FunctionPtr unroll_loops(const Function& kernel) { return rewritten_if_changed<Unroller>(kernel); }

} // namespace ws::optimize
