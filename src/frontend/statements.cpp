#include "builtins/messages.h"
#include "frontend/declarations.h"
#include "frontend/function_lowering.h"
#include "support/text.h"

namespace ws::frontend {
namespace {

/// As in Numba and in C++, calls whose arguments have the same types share a function's shared
/// arrays. A constexpr argument counts as a type.
std::string type_name(const Value& argument, bool is_constexpr) {
  if (const auto* tuple = argument.as<builtins::Tuple>())
    return tuple_text(tuple->elements, [&](const Value& x) { return type_name(x, is_constexpr); });
  const auto* number = argument.as<builtins::Scalar>();
  if (!number) return describe(argument);
  if (!is_constexpr) return concat(name_of(number->type.dtype));
  return concat(to_string(number->value->integer()), " ",
                std::bit_cast<int64_t>(number->value->real));
}

} // namespace

FunctionLowering::FunctionLowering(Program& program, const SourceFunction& source,
                                   ir::Builder& builder, Role role)
    : program_(program), source_(source), b_(builder),
      context_{builder, program.rules_for(source), program.uses_fastmath(source)}, role_(role),
      returns_(context_, builder.function().root(), {}, names_,
               "the result of " + source.tree->name) {
  context_.call = [this](const Value& callee, const std::vector<Value>& arguments) {
    return call(callee, [&] { return arguments; }, {});
  };
  context_.call_method = std::bind_front(&FunctionLowering::call_method, this);
  context_.note_breakpoint = [this] { note_step(StepKind::Breakpoint); };
  context_.choose = [this](ir::Value* position, int64_t count, const auto& arm) {
    return choose(position, 0, count, arm);
  };
  context_.static_memory = [this](const ir::Allocation& wanted) {
    const std::string name = concat(instance_name_, " ", wanted.element_bytes, " ", wanted.count,
                                    " ", wanted.wanted_alignment);
    auto& memory = program_.shared_arrays[{b_.location, name}];
    return memory ? memory : memory = std::make_shared<const ir::Allocation>(wanted);
  };
  std::vector<std::string> assigned = source.tree->parameters;
  assigned.insert(assigned.end(), source.closed_over.begin(), source.closed_over.end());
  if (source.is_nested) assigned.push_back(source.tree->name);
  for (const Statement& statement : source.tree->body) collect_assigned(statement, assigned);
  for (const std::string& name : assigned)
    if (slots_.try_emplace(name, names_.size()).second) names_.push_back(name);
  variables_.resize(names_.size());
  for (const std::string& name : assigned_by_closures(*source.tree))
    if (slots_.contains(name)) assigned_by_closures_.push_back(name);
}

Value FunctionLowering::run(const std::vector<Value>& arguments, const Declaration* declaration) {
  declaration_ = declaration;
  for (size_t slot = 0; slot < source_.tree->parameters.size(); ++slot) {
    variables_[slot] = std::make_shared<const Value>(arguments[slot]);
    instance_name_ += type_name(arguments[slot], source_.tree->takes_constant(slot)) + ",";
  }
  if (source_.is_nested) receive_closure(*arguments.back().as<builtins::Closure>());
  b_.location = source_.tree->location;
  note_step(StepKind::Enter);
  attempt([&] { lower(source_.tree->body); });
  b_.location = source_.tree->location;
  if (reachable_) note_step(StepKind::Return);
  if (reachable_) leave(returns_, with_nonlocals({}));
  if (returns_.path_count() == 0 && paths_given_up_ > 0) throw UnknownResult();
  return usable(context_, returns_.finish().value_or(State{}).value);
}

void FunctionLowering::lower(const syntax::Block& block) {
  for (const Statement& statement : block)
    if (reachable_) lower(statement);
}

void FunctionLowering::lower(const Statement& statement) {
  using Kind = Statement::Kind;
  b_.location = statement.location;
  const Program::Nesting nesting(program_, context_);
  // A loop takes its step in each round.
  if (statement.kind != Kind::While && statement.kind != Kind::For) note_step(StepKind::Line);
  switch (statement.kind) {
  case Kind::Evaluate: evaluate(statement.value); break;
  case Kind::Assign: {
    const Value value = evaluate(statement.value);
    for (const Expression& target : statement.targets) assign(target, value);
    break;
  }
  case Kind::Update: update(statement); break;
  case Kind::If:
    branch(
        evaluate_condition(statement.value), [&] { return lower(statement.body), Value{}; },
        [&] { return lower(statement.otherwise), Value{}; });
    break;
  case Kind::While: lower_loop(statement, nullptr); break;
  case Kind::For: lower_for(statement); break;
  case Kind::Break: leave(*loops_.back().on_break); break;
  case Kind::Continue: leave(*loops_.back().on_continue); break;
  case Kind::Raise: lower_raise(statement); break;
  case Kind::Return: lower_return(statement); break;
  }
}

void FunctionLowering::lower_raise(const Statement& statement) {
  const Expression& raised = statement.value;
  const bool is_call = raised.kind == Expression::Kind::Call;
  const Value type = evaluate(is_call ? raised.operands[0] : raised);
  const auto* exception = type.as_host<ExceptionClass>();
  if (!exception || !raised.keywords.empty())
    context_.fail("a kernel can only raise an exception class, with positional arguments",
                  "Write it as in raise ValueError(\"too large:\", x).");
  const std::vector<Value> arguments =
      is_call ? evaluate_operands(raised, 1) : std::vector<Value>{};
  b_.location = statement.location;
  emit_raise(context_, exception->number, exception->name, arguments);
  reachable_ = false;
}

void FunctionLowering::lower_return(const Statement& statement) {
  Value value = evaluate(statement.value);
  b_.location = statement.location;
  if (role_ == Role::Kernel && !value.as<builtins::None>())
    context_.fail(concat("a kernel cannot return ", describe(value)),
                  "Store the result in an array argument.");
  if (declaration_ && declaration_->result)
    value = declared_result(context_, context_.present(value), *declaration_->result);
  note_step(StepKind::Return);
  leave(returns_, bind_closures(with_nonlocals(std::move(value))));
}

void FunctionLowering::leave(Join& join, Value value) {
  join.add({variables_, std::move(value)});
  reachable_ = false;
}

Value FunctionLowering::resume_after(Join& join, ir::Op& op) {
  std::optional<State> after = join.finish();
  b_.close(op);
  reachable_ = after.has_value();
  if (!after) return {};
  variables_ = std::move(after->variables);
  return usable(context_, std::move(after->value));
}

Value FunctionLowering::branch(const Scalar& condition, const std::function<Value()>& then,
                               const std::function<Value()>& otherwise) {
  if (condition.is_constant) return condition.value->is(1) ? then() : otherwise();

  const Program::Nesting nesting(program_, context_);
  const Location location = b_.location;
  const Variables before = variables_;
  const int given_up_before = paths_given_up_;
  ir::Op& op = *b_.open(ir::Opcode::If, {condition.value});
  Join join(context_, op, before, names_);
  for (ir::Region* arm : op.regions) {
    variables_ = before;
    reachable_ = true;
    b_.inside(*arm, [&] {
      attempt([&] {
        Value value = arm == op.regions[0] ? then() : otherwise();
        if (reachable_) leave(join, std::move(value));
      });
    });
  }
  // An expression cannot go on without a value.
  if (join.path_count() == 0 && paths_given_up_ > given_up_before) throw UnknownResult();
  if (join.path_count() == 0 && deferred_) throw UnassignedRead(*deferred_);
  b_.location = location;
  return resume_after(join, op);
}

Value FunctionLowering::choose(ir::Value* position, int64_t first, int64_t end,
                               const std::function<Value(int64_t)>& arm) {
  if (end - first == 1) return arm(first);
  const int64_t middle = (first + end) / 2;
  return branch(
      {b_.lt(position, middle), {DType::Bool}},
      [&] { return choose(position, first, middle, arm); },
      [&] { return choose(position, middle, end, arm); });
}

void FunctionLowering::attempt(const std::function<void()>& lower_path) {
  const std::vector<LoopExits> loops = loops_;
  const int depth = loop_depth_;
  try {
    return lower_path();
  } catch (const UnknownResult&) {
    ++paths_given_up_;
  } catch (const UnassignedRead& error) {
    // A path that was given up might have assigned it.
    if (paths_given_up_ > 0) ++paths_given_up_;
    else if (depth == 0) throw;
    else deferred_ = error;
  }
  loops_ = loops;
  loop_depth_ = depth;
  reachable_ = false;
}

} // namespace ws::frontend
