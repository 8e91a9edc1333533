#include "analysis/independent_rounds.h"

#include "ir/access.h"

#include <algorithm>

namespace ws::analysis {

using namespace ir;

namespace {

constexpr size_t max_accesses = 32;
constexpr size_t max_ops = 400;

} // namespace

std::optional<IndependentRounds> IndependentRounds::of(const Op& loop, const Aliasing& aliasing) {
  const std::optional<CountedLoop> counted =
      loop.opcode == Opcode::Loop ? CountedLoop::of(loop) : std::nullopt;
  const auto only_jumps = [](const Region* arm) { return arm->ops.size() == 1; };
  if (!counted || !counted->step->is(1) || loop.operands.size() != 1 ||
      !counted->tests_nothing_else || !counted->test->results.empty() ||
      !std::ranges::all_of(counted->test->regions, only_jumps))
    return std::nullopt;

  IndependentRounds rounds(loop, *counted);
  size_t size = 0;
  const bool has_obstacle = contains_if(loop, [&](const Op& op) {
    if (is_access(op)) rounds.accesses.push_back(&op);
    return ++size > max_ops || (&op != &loop && !rounds.can_run_together(op));
  });
  if (has_obstacle || rounds.accesses.size() > max_accesses) return std::nullopt;
  rounds.find_fixed_values(aliasing);
  const auto is_handled = [&](const Op* access) {
    if (access->opcode == Opcode::Load)
      return rounds.is_fixed(access->result()) || rounds.goes_along_a_row(*access);
    return rounds.goes_along_a_row(*access) && rounds.keeps_to_its_round(*access, aliasing);
  };
  const auto writes = [](const Op* access) { return access->has(trait::writes); };
  const auto may_fail_later = [&](const Op& op) {
    return op.opcode == Opcode::Check && !rounds.is_fixed(op.operands[0]);
  };
  if (!rounds.is_fixed(counted->stop) || contains_if(loop, may_fail_later) ||
      !std::ranges::all_of(rounds.accesses, is_handled) ||
      std::ranges::none_of(rounds.accesses, writes))
    return std::nullopt;
  return rounds;
}

bool IndependentRounds::can_run_together(const Op& op) const {
  if (op.opcode == Opcode::Exit)
    return op.enclosing() == counted.test || loop_->body().contains(op.target->parent);
  if (is_access(op)) return is_indexed_access(op) && !element_of(op).is_pointer;
  return op.is_pure() || op.opcode == Opcode::If || op.opcode == Opcode::Scope ||
         op.opcode == Opcode::Repeat || op.opcode == Opcode::Prefetch || op.opcode == Opcode::Check;
}

bool IndependentRounds::is_fixed(const Value* value) const {
  return !loop_->body().contains(value->region) || fixed_.contains(value);
}

void IndependentRounds::find_fixed_values(const Aliasing& aliasing) {
  walk(*loop_, [&](const Op& op) {
    // After an atomic, a load may see what another thread wrote.
    const auto may_change_it = [&](const Op* other) {
      return other->has(trait::shares) ||
             (other->has(trait::writes) && aliasing.may_share_array(*other, op));
    };
    const bool is_steady_load =
        op.opcode == Opcode::Load && (op.imm<LoadKind>() == LoadKind::Unchanging ||
                                      std::ranges::none_of(accesses, may_change_it));
    if ((op.is_pure() || is_steady_load) &&
        std::ranges::all_of(op.operands, [this](const Value* value) { return is_fixed(value); }))
      fixed_.insert(op.result());
  });
}

bool IndependentRounds::moves(const Value* value, int depth) const {
  value = without_assumptions(value);
  const Op* op = value->op;
  if (!op || depth == 0) return value == counted.counter;
  const Values& operands = op->operands;
  switch (op->opcode) {
  case Opcode::Convert:
    return value->type.is_integral() && value->type.bytes() >= 4 && moves(operands[0], depth - 1);
  case Opcode::Add:
    if (is_fixed(operands[0])) return moves(operands[1], depth - 1);
    [[fallthrough]];
  case Opcode::Sub: return is_fixed(operands[1]) && moves(operands[0], depth - 1);
  default: return false;
  }
}

bool IndependentRounds::goes_along_a_row(const Op& access) const {
  const Access parts = Access::of(access);
  const auto place = std::span(access.operands).first(2 + 3 * parts.axes.size());
  const auto is_contiguous = [&](const Axis& axis) {
    return moves(axis.index) && axis.stride->is(element_of(access).bytes());
  };
  return std::ranges::count_if(place, [this](const Value* value) { return !is_fixed(value); }) ==
             1 &&
         std::ranges::any_of(parts.axes, is_contiguous);
}

bool IndependentRounds::keeps_to_its_round(const Op& written, const Aliasing& aliasing) const {
  const Access own = Access::of(written);
  const auto has_same_column = [&](const Axis& one, const Axis& other) {
    return one.stride == other.stride && one.extent == other.extent &&
           (one.index == other.index || (is_fixed(one.index) && is_fixed(other.index)));
  };
  return std::ranges::all_of(accesses, [&](const Op* op) {
    const Access other = Access::of(*op);
    return op == &written || !aliasing.may_share_array(written, *op) ||
           op->operands == Values(written.operands.begin(), written.operands.end() - 1) ||
           (other.pointer == own.pointer && element_of(*op) == element_of(written) &&
            aliasing.has_distinct_elements(written) &&
            std::ranges::equal(own.axes, other.axes, has_same_column));
  });
}

} // namespace ws::analysis
