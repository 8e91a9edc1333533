// Finds phases in which only the first threads do anything, as in the later rounds of a tree
// reduction, and tells the scheduler how many gangs to run:
//
//   if threadIdx.x < step:
//       s[t] += s[t + step]      =>   the same, with busy_gangs = ceil(step / 32)
//
// A gang is skipped only if every op that must run is under a test that all its threads fail. It
// needs lockstep, in which the first gang speaks for where the whole block goes next.

#include "cpu/tune/idle_gangs.h"

#include "analysis/loops.h"
#include "cpu/tune/block_values.h"
#include "ir/rewriter.h"
#include "optimize/simplify.h"

namespace ws::cpu {
namespace {

using namespace ir;

/// Whether it is `gang * lanes + lane`.
bool is_thread_number(const Value* value, int lanes) {
  value = analysis::without_assumptions(value);
  if (const Op* conversion = defined_by(value, Opcode::Convert))
    return value->type.is_integral() && bits_of(value->type.dtype) >= 16 &&
           is_thread_number(conversion->operands[0], lanes);
  const Op* sum = defined_by(value, Opcode::Add);
  const Op* first = sum ? defined_by(sum->operands[0], Opcode::Mul) : nullptr;
  return first && defined_by(first->operands[0], Opcode::GangIndex) &&
         first->operands[1]->is(lanes) && defined_by(sum->operands[1], Opcode::GangLane);
}

class BusyThreads {
public:
  BusyThreads(const Function& phase, Builder& builder, int lanes,
              const std::set<int64_t>& uniform_slots)
      : b_(builder), lanes_(lanes), uniform_slots_(uniform_slots),
        values_(phase, builder, builder.function().parameters(), uniform_slots) {}

  /// How many of the first threads may have an effect in the region; null if any may.
  Value* in(const Region& region) {
    Value* most = b_.int64(0);
    for (const Op* op : region.ops) {
      values_.visit(*op);
      if (has_own_effect(*op)) return nullptr;
      for (const Region* inner : op->regions) {
        const bool is_guarded = op->opcode == Opcode::If && inner == op->regions[0];
        Value* count = is_guarded ? passing(op->operands[0]) : nullptr;
        if (!count) count = in(*inner);
        if (!count) return nullptr;
        most = b_.max(most, count);
      }
    }
    return most;
  }

private:
  /// The first gang always runs, and in lockstep it parks and saves uniform values for all.
  bool has_own_effect(const Op& op) const {
    if (op.opcode == Opcode::Park) return false;
    if (op.opcode == Opcode::Save) return !uniform_slots_.contains(op.imm());
    return must_run(op);
  }

  Value* passing(const Value* condition) {
    const Op* test = condition->op;
    if (!test || test->operands.size() != 2) return nullptr;
    if (test->opcode == Opcode::And) return passing(test->operands[0]);
    const bool includes_limit = test->opcode == Opcode::Le || test->opcode == Opcode::Eq;
    Value* limit = values_.uniform(test->operands[1]);
    if ((!includes_limit && test->opcode != Opcode::Lt) || !limit ||
        !is_thread_number(test->operands[0], lanes_))
      return nullptr;
    return b_.add(b_.convert(b_.min(limit, max_block_threads), DType::Int64),
                  includes_limit ? 1 : 0);
  }

  Builder& b_;
  int lanes_;
  const std::set<int64_t>& uniform_slots_;
  BlockValues values_;
};

} // namespace

bool skip_idle_gangs(Phase& phase, const GangLayout& layout,
                     const std::set<int64_t>& uniform_slots) {
  const FunctionPtr count = with_parameters_of(*phase.function);
  Builder b(*count);
  Value* threads = BusyThreads(*phase.function, b, layout.lanes, uniform_slots)
                       .in(phase.function->root().body());
  if (!threads) return false;
  Value* gangs = b.floor_div(b.add(b.max(threads, 1), layout.lanes - 1), layout.lanes);
  b.exit(count->root(), {b.convert(gangs, DType::Int32)});
  phase.busy_gangs = optimize::simplify(*count);
  return true;
}

} // namespace ws::cpu
