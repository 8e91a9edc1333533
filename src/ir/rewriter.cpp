#include "ir/rewriter.h"

#include "ir/errors.h"

namespace ws::ir {

Rewriter::Rewriter(const Function& source, Builder& builder)
    : source(source), b(builder), values_(source.value_count()), targets_(source.op_count()) {}

void Rewriter::copy_parameters() {
  Function& result = b.function();
  for (const Value* parameter : source.parameters())
    bind(parameter, result.add_parameter(result.root().body(), parameter->type));
}

FunctionPtr with_parameters_of(const Function& source) {
  auto result = std::make_unique<Function>(source.name());
  for (const Value* parameter : source.parameters())
    result->add_parameter(result->root().body(), parameter->type);
  return result;
}

void Rewriter::rewrite_function() {
  copy_parameters();
  replacement(source.root()) = &b.function().root();
  rewrite_ops(source.root().body());
}

Values Rewriter::rewrite_inline(const Values& arguments) {
  const Op& root = source.root();
  bind_all(source.parameters(), arguments);
  replace_with_scope(root, [&] { rewrite_ops(root.body()); });
  return replacement(root)->results;
}

Value* Rewriter::lookup(const Value* value) {
  if (value->is_constant()) {
    return value->type.is_float() ? b.real(value->type, value->real)
                                  : b.constant(value->type, value->integer());
  }
  if (!is_bound(value)) throw InternalError("a pass used a value before defining it");
  return values_[value->id];
}

Values Rewriter::lookup_all(const Values& values) {
  Values found;
  found.reserve(values.size());
  for (const Value* value : values) found.push_back(lookup(value));
  return found;
}

Value* Rewriter::lookup_invariant(const Value* value, const Op& loop) {
  if (!loop.body().contains(value->region)) return lookup(value);
  Values operands;
  for (const Value* operand : value->op->operands)
    operands.push_back(lookup_invariant(operand, loop));
  return b.emit(value->op->opcode, value->type, std::move(operands), value->op->attributes);
}

void Rewriter::bind_all(const Values& from, const Values& to) {
  // An op that control never leaves has no results to bind.
  for (size_t index = 0; index < to.size(); ++index) bind(from[index], to[index]);
}

void Rewriter::rewrite_ops(const Region& region, size_t first) {
  for (size_t index = first; index < region.ops.size() && !b.is_terminated(); ++index) {
    const Op& op = *region.ops[index];
    b.location = called_from(op.location, caller);
    rewrite(op);
  }
}

void Rewriter::copy(const Op& op) {
  if (op.is_structured()) copy_structured(op);
  else copy_with(op, lookup_all(op.operands));
}

void Rewriter::copy_with(const Op& op, Values operands) {
  if (op.opcode == Opcode::Exit) {
    b.exit(*replacement(*op.target), std::move(operands));
  } else if (op.is_pure()) {
    bind(op.result(), b.emit(op.opcode, op.result()->type, std::move(operands), op.attributes));
  } else {
    Op* twin = b.append(op.opcode, std::move(operands), op.attributes);
    for (const Value* result : op.results)
      bind(result, b.function().add_result(*twin, result->type));
  }
}

void Rewriter::replace_with_scope(const Op& op, const std::function<void()>& fill) {
  Op* scope = replacement(op) = b.open(Opcode::Scope);
  b.inside(scope->body(), fill);
  b.close(*scope);
  bind_all(op.results, scope->results);
}

void Rewriter::copy_structured(const Op& op) {
  Values operands = lookup_all(op.operands);
  if (op.opcode == Opcode::If && operands[0]->is_constant()) {
    replace_with_scope(op, [&] { rewrite_ops(*op.regions[operands[0]->is(1) ? 0 : 1]); });
    return;
  }
  Op* twin = replacement(op) = b.open(op.opcode, std::move(operands), op.imm<Hint>());
  for (size_t index = 0; index < op.regions.size(); ++index) {
    bind_all(op.regions[index]->parameters, twin->regions[index]->parameters);
    b.inside(*twin->regions[index], [&] { rewrite_ops(*op.regions[index]); });
  }
  b.close(*twin);
  bind_all(op.results, twin->results);
}

} // namespace ws::ir
