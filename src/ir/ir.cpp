#include "ir/ir.h"

#include <bit>

namespace ws::ir {

Op* Op::enclosing() const { return parent ? parent->owner : nullptr; }

bool Region::contains(const Region* inner) const {
  while (inner && inner != this) inner = inner->owner->parent;
  return inner == this;
}

Function::Function(std::string name) : name_(std::move(name)), root_(new_op(Opcode::Scope)) {}

Op* Function::new_op(Opcode opcode) {
  Op& op = ops_.emplace_back();
  op.opcode = opcode;
  op.id = static_cast<int>(ops_.size()) - 1;
  if (op.is_structured()) {
    op.regions.resize(opcode == Opcode::If ? 2 : 1);
    for (Region*& region : op.regions) {
      region = &regions_.emplace_back();
      region->owner = &op;
    }
  }
  return &op;
}

Value* Function::new_value(Type type, Region* region) {
  Value& value = values_.emplace_back();
  value.type = type;
  value.id = static_cast<int>(values_.size()) - 1;
  value.region = region;
  value.range = Range::of(type.dtype);
  return &value;
}

Value* Function::add_parameter(Region& region, Type type) {
  return region.parameters.emplace_back(new_value(type, &region));
}

Value* Function::add_result(Op& op, Type type) {
  Value* value = new_value(type, op.parent ? op.parent : &op.body());
  value->op = &op;
  return op.results.emplace_back(value);
}

Value* Function::integer(Type type, Int128 number) {
  number = wrap_to(type.dtype, number);
  Value*& value = constants_[{type, static_cast<uint64_t>(number)}];
  if (!value) {
    value = new_value(type, nullptr);
    value->range = {number, number};
  }
  return value;
}

Value* Function::real(Type type, double number) {
  number = round_to(type.dtype, number);
  Value*& value = constants_[{type, std::bit_cast<uint64_t>(number)}];
  if (!value) {
    value = new_value(type, nullptr);
    value->real = number;
  }
  return value;
}

std::vector<int> count_uses(const Function& function) {
  std::vector<int> uses(function.value_count());
  walk(function.root(), [&](const Op& op) {
    for (const Value* operand : op.operands) ++uses[operand->id];
  });
  return uses;
}

int64_t parameter_bytes(const Function& function) {
  int64_t total = 0;
  for (const Value* parameter : function.parameters()) {
    const int64_t bytes = parameter->type.bytes();
    total = (total + bytes - 1) / bytes * bytes + bytes;
  }
  return total;
}

bool may_run_repeatedly(const Op& exit) {
  const Op* crossed = exit.enclosing();
  while (crossed != exit.target && crossed->opcode != Opcode::Loop) crossed = crossed->enclosing();
  return crossed->opcode == Opcode::Loop;
}

} // namespace ws::ir
