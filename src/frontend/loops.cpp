// A loop's variables must have one type on entry and after every iteration. So the loop is lowered
// with the types known so far, and thrown away and lowered again whenever its body widens one.

#include "frontend/function_lowering.h"
#include "frontend/iteration.h"
#include "support/text.h"

#include <algorithm>
#include <utility>

namespace ws::frontend {

Iteration FunctionLowering::iteration_of(const Expression& iterable) {
  const Program::Nesting nesting(program_, context_);
  const bool is_call = iterable.kind == Expression::Kind::Call;
  const Value callee = evaluate(is_call ? iterable.operands[0] : iterable);
  const auto* builtin = is_call ? callee.as_static<const builtins::Builtin*>() : nullptr;
  const std::string_view name = builtin ? std::string_view((*builtin)->name) : "";
  const auto given = [&] { return evaluate_operands(iterable, 1); };
  if (name != "enumerate" && name != "zip" && name != "reversed" && name != "unroll")
    return {context_, as_iterable(is_call ? call(callee, given, iterable.keywords) : callee)};

  // Each argument's position stands in for it, until the call is known to be well formed.
  std::vector<Value> positions;
  for (size_t at = 1; at < iterable.operands.size(); ++at)
    positions.emplace_back(context_.python_int(at));
  b_.location = iterable.location;
  std::vector<Iteration> inner;
  Value first = context_.python_int(0);
  for (const Value& position : arguments_of(**builtin, positions, iterable.keywords)) {
    const Expression& operand =
        iterable.operands[static_cast<size_t>(position.as<Scalar>()->value->integer())];
    if (name == "enumerate" && !inner.empty()) first = evaluate(operand);
    else inner.push_back(iteration_of(operand));
  }
  b_.location = iterable.location;
  if (name == "unroll") return Iteration::unrolled(inner[0]);
  if (name == "zip") return Iteration::zipped(inner);
  return name == "reversed"
             ? Iteration::reversed(inner[0])
             : Iteration::enumerated(inner[0], context_.integer(first, "the start of enumerate"));
}

void FunctionLowering::lower_for(const Statement& loop) {
  const Iteration iteration = iteration_of(loop.value);
  if (const std::optional<int64_t> count = iteration.unrolled_count())
    lower_unrolled(loop, iteration, *count);
  else lower_loop(loop, &iteration);
}

void FunctionLowering::lower_unrolled(const Statement& loop, const Iteration& iteration,
                                      int64_t count) {
  ir::Op& op = *b_.open(ir::Opcode::Scope);
  Join on_break(context_, op, variables_, names_);
  const auto outer_headers = loop_headers_;
  const std::string outer_name = instance_name_;
  b_.inside(op.body(), [&] {
    for (int64_t at = 0; reachable_; ++at) {
      b_.location = loop.location;
      if (b_.function().op_count() > ir::max_kernel_ops)
        context_.fail(concat("with its loops unrolled, the function exceeds ", ir::max_kernel_ops,
                             " operations"),
                      "Loop over a plain range, and not over a tuple or with unroll().");
      note_step(StepKind::Line);
      leave_unless(at < count ? iteration.has_element_at(at) : context_.python_bool(false), loop,
                   on_break);
      if (!reachable_) break;
      assign(loop.targets[0], iteration.element_at(context_.index(b_.int64(at), true)));
      instance_name_ = concat(outer_name, "[", at, "]");
      lower_body(loop, on_break);
      instance_name_ = outer_name;
      // The next element may give the inner loops other types.
      loop_headers_ = outer_headers;
    }
  });
  resume_after(on_break, op);
}

void FunctionLowering::lower_loop(const Statement& loop, const Iteration* range) {
  std::vector<std::string> assigned = assigned_by_closures_;
  collect_assigned(loop, assigned);
  std::vector<size_t> slots;
  slots.reserve(assigned.size());
  for (const std::string& name : assigned) slots.push_back(slots_.at(name));
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());

  std::vector<std::pair<Join*, size_t>> outer_paths{{&returns_, returns_.path_count()}};
  for (const LoopExits& exits : loops_)
    for (Join* join : {exits.on_break, exits.on_continue})
      outer_paths.emplace_back(join, join->path_count());
  const size_t op_count = b_.region().ops.size();
  const Variables entry = variables_;
  const std::optional<UnassignedRead> outer_deferred = deferred_;

  while (!try_loop(loop, range, slots)) {
    b_.region().ops.resize(op_count);
    for (const auto& [join, count] : outer_paths) join->forget_paths_from(count);
    variables_ = entry;
    reachable_ = true;
  }
  if (deferred_ && loop_depth_ == 0) throw UnassignedRead(*deferred_);
  if (!deferred_) deferred_ = outer_deferred;
}

bool FunctionLowering::try_loop(const Statement& loop, const Iteration* range,
                                const std::vector<size_t>& slots) {
  b_.location = loop.location;
  deferred_.reset();
  widen_header(loop, slots);
  ir::Values initial = range ? range->initial_state() : ir::Values{};
  const size_t counters = initial.size();
  for (ir::Value* value : carried_values(loop, slots)) initial.push_back(value);

  ir::Op& op = *b_.open(ir::Opcode::Loop, std::move(initial));
  Join on_break(context_, op, variables_, names_);
  auto parameters = std::span<ir::Value* const>(op.body().parameters).subspan(counters);
  for (const size_t slot : slots)
    if (const std::shared_ptr<const Value>& pattern = loop_headers_[&loop][slot])
      variables_[slot] = std::make_shared<const Value>(rebuild(*pattern, parameters));

  bool is_stable = true;
  ++loop_depth_;
  b_.inside(op.body(), [&] {
    lower_iteration(loop, range, on_break);
    if (!reachable_) return;
    b_.location = loop.location;
    is_stable = !widen_header(loop, slots);
    if (!is_stable) return;
    ir::Values next = range ? range->next_state(op.body().parameters) : ir::Values{};
    for (ir::Value* value : carried_values(loop, slots)) next.push_back(value);
    b_.repeat(std::move(next));
  });
  --loop_depth_;
  if (is_stable) resume_after(on_break, op);
  return is_stable;
}

void FunctionLowering::lower_iteration(const Statement& loop, const Iteration* range,
                                       Join& on_break) {
  const ir::Values& state = b_.region().parameters;
  note_step(StepKind::Line);
  leave_unless(range ? range->has_element(state) : evaluate_condition(loop.value), loop, on_break);
  if (!reachable_) return;
  b_.location = loop.location;
  if (range) assign(loop.targets[0], range->element(state));
  lower_body(loop, on_break);
}

void FunctionLowering::leave_unless(const Scalar& goes_on, const Statement& loop, Join& on_break) {
  const auto finish = [&] {
    lower(loop.otherwise);
    if (reachable_) leave(on_break);
    return Value{};
  };
  branch(goes_on, [] { return Value{}; }, finish);
}

void FunctionLowering::lower_body(const Statement& loop, Join& on_break) {
  ir::Op& scope = *b_.open(ir::Opcode::Scope);
  Join on_continue(context_, scope, variables_, names_);
  loops_.push_back({&on_break, &on_continue});
  b_.inside(scope.body(), [&] {
    attempt([&] { lower(loop.body); });
    if (reachable_) leave(on_continue);
  });
  loops_.pop_back();
  resume_after(on_continue, scope);
}

bool FunctionLowering::widen_header(const Statement& loop, const std::vector<size_t>& slots) {
  Variables& header = loop_headers_[&loop];
  header.resize(variables_.size());
  bool widened = false;
  for (const size_t slot : slots) {
    if (!variables_[slot] && !(header[slot] && needs_assigning(*header[slot]))) continue;
    const std::string subject = variable_subject(names_[slot]);
    const Value value = variables_[slot] ? *variables_[slot] : unassigned_on_some_path(subject);
    Value pattern = header[slot] ? unify(context_.rules, *header[slot], value, subject) : value;
    pattern = require_fit(pattern, value, subject);
    if (header[slot] && same_type(*header[slot], pattern)) continue;
    header[slot] = std::make_shared<const Value>(std::move(pattern));
    widened = true;
  }
  return widened;
}

ir::Values FunctionLowering::carried_values(const Statement& loop,
                                            const std::vector<size_t>& slots) {
  ir::Values parts;
  for (const size_t slot : slots)
    if (const std::shared_ptr<const Value>& pattern = loop_headers_[&loop][slot])
      flatten(b_, variables_[slot].get(), *pattern, parts);
  return parts;
}

} // namespace ws::frontend
