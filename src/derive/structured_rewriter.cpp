#include "derive/structured_rewriter.h"

namespace ws::derive {

using namespace ir;

void StructuredRewriter::rewrite(const Op& op) {
  if (op.opcode == Opcode::If) {
    const auto arm = [&](const Region* region) {
      return [this, &op, region] {
        rewrite_all(ops_of(*region));
        return kept(op.results, results_of(*region));
      };
    };
    bind_results(op.results, b.branch(lookup(op.operands[0]), arm(op.regions[0]),
                                      arm(op.regions[1]), op.imm<Hint>()));
  } else if (op.opcode == Opcode::Loop) {
    const WhileLoop loop(op);
    const auto goes_on = [&](const Values& parameters) { return start_round(loop, parameters); };
    const auto next = [&](const Values&) {
      rewrite_all(loop.body);
      return kept(loop.parameters, loop.next);
    };
    bind_loop_results(
        loop, emit_while(b, kept(loop.parameters, loop.initial), goes_on, next, op.imm<Hint>()));
  } else {
    copy(op);
  }
}

void StructuredRewriter::rewrite_all(std::span<Op* const> ops) {
  for (const Op* op : ops) {
    b.location = op->location;
    rewrite(*op);
  }
}

Values StructuredRewriter::kept(const Values& receivers, const Values& given) {
  return lookup_kept(receivers, given, [this](const Value* value) { return keeps(value); });
}

void StructuredRewriter::bind_results(const Values& receivers, const Values& values) {
  bind_kept(receivers, values, [this](const Value* value) { return keeps(value); });
}

Value* StructuredRewriter::start_round(const WhileLoop& loop, const Values& parameters) {
  bind_results(loop.parameters, parameters);
  bind(loop.round(), parameters.back());
  rewrite_all(loop.head);
  return lookup(loop.goes_on);
}

void StructuredRewriter::bind_loop_results(const WhileLoop& loop, const Values& results) {
  auto next = results.begin();
  for (size_t at = 0; at < loop.results.size(); ++at)
    if (keeps(loop.parameters[at])) bind(loop.results[at], *next++);
  bind(loop.rounds(), results.back());
}

} // namespace ws::derive
