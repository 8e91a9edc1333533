#include "ir/builder.h"

#include "ir/fold.h"
#include "ir/ranges.h"

#include <algorithm>
#include <utility>

namespace ws::ir {
namespace {

size_t hash_of(Opcode opcode, const Values& operands, const Attributes& attributes) {
  size_t hash = static_cast<size_t>(opcode) + std::hash<const void*>{}(attributes.allocation.get());
  hash = hash * 1000003 + static_cast<size_t>(attributes.imm);
  for (const Value* operand : operands) hash = hash * 1000003 + static_cast<size_t>(operand->id);
  return hash;
}

bool is_comparison(Opcode opcode) {
  return opcode == Opcode::Eq || opcode == Opcode::Ne || opcode == Opcode::Lt ||
         opcode == Opcode::Le;
}

} // namespace

Builder::Builder(Function& function, Order order)
    : function_(function), region_(&function.root().body()), order_(order) {}

Builder::InsertionGuard::InsertionGuard(Builder& builder, Region& region)
    : builder_(builder), outer_(std::exchange(builder.region_, &region)) {}

Builder::InsertionGuard::~InsertionGuard() {
  const Region* left = std::exchange(builder_.region_, outer_);
  if (builder_.order_ != Order::Program) return;
  for (const Op* op : left->ops) {
    if (!op->is_pure()) continue;
    auto [at, end] =
        builder_.shared_.equal_range(hash_of(op->opcode, op->operands, op->attributes));
    at = std::find_if(at, end, [op](const auto& entry) { return entry.second == op; });
    if (at != end) builder_.shared_.erase(at);
  }
}

Value* Builder::constant(Type type, Int128 number) {
  if (type.is_float()) return real(type, round_to(type.dtype, static_cast<long double>(number)));
  return splat(function_.integer(type.scalar(), number), type.lanes);
}

Value* Builder::real(Type type, double number) {
  return splat(function_.real(type.scalar(), number), type.lanes);
}

Value* Builder::emit(Opcode opcode, Type type, Values operands, Attributes attributes) {
  if (!info(opcode).traits.within(trait::pure))
    return function_.add_result(*append(opcode, std::move(operands), std::move(attributes)), type);

  if (Value* folded = fold(*this, opcode, type, operands, attributes)) return folded;
  Range range = Range::of(type.dtype);
  if (type.is_integral()) range = result_range(opcode, type, operands, attributes.imm);
  if (range.low == range.high && opcode != Opcode::Splat) return constant(type, range.low);

  const size_t hash = hash_of(opcode, operands, attributes);
  for (auto [at, end] = shared_.equal_range(hash); at != end; ++at) {
    const Op& twin = *at->second;
    if (twin.opcode == opcode && twin.result()->type == type && twin.operands == operands &&
        twin.attributes == attributes)
      return twin.result();
  }

  Op* op = append(opcode, std::move(operands), std::move(attributes));
  if (order_ == Order::Program) shared_.emplace(hash, op);
  Value* result = function_.add_result(*op, type);
  result->range = range;
  return result;
}

Op* Builder::append(Opcode opcode, Values operands, Attributes attributes) {
  Op* op = function_.new_op(opcode);
  op->operands = std::move(operands);
  op->attributes = std::move(attributes);
  op->parent = region_;
  op->location = location;
  region_->ops.push_back(op);
  return op;
}

Value* Builder::beside(const Value* other, Operand operand) {
  return operand.value ? operand.value : constant(other->type, operand.number);
}

std::pair<Value*, Value*> Builder::pair_up(Operand a, Operand b) {
  Value* first = beside(b.value, a);
  return {first, beside(first, b)};
}

Value* Builder::binary(Opcode opcode, Operand a, Operand b) {
  const auto [left, right] = pair_up(a, b);
  const Type truth = Type(DType::Bool).with_lanes(left->type.lanes);
  return emit(opcode, is_comparison(opcode) ? truth : left->type, {left, right});
}

Value* Builder::is_index_below(Value* index, Value* extent) {
  Value* unsigned_index = convert(index, DType::UInt64);
  return lt(unsigned_index, convert(extent, DType::UInt64));
}

Value* Builder::negate(Value* a) {
  return a->type.is_float() ? emit(Opcode::Neg, a->type, {a}) : sub(0, a);
}

Value* Builder::select(Value* condition, Operand if_true, Operand if_false) {
  const auto [yes, no] = pair_up(if_true, if_false);
  return emit(Opcode::Select, yes->type, {condition, yes, no});
}

Value* Builder::convert(Value* value, DType dtype) {
  return emit(Opcode::Convert, Type(dtype).with_lanes(value->type.lanes), {value});
}

Value* Builder::bitcast(Value* value, DType dtype) {
  return emit(Opcode::Bitcast, Type(dtype).with_lanes(value->type.lanes), {value});
}

Value* Builder::reinterpret(Value* value) {
  return value->type.is_float() ? bitcast(value, unsigned_of(value->type.dtype)) : value;
}

Value* Builder::assume(Value* value, Operand low, Operand high) {
  return emit(Opcode::Assume, value->type, {value, beside(value, low), beside(value, high)});
}

Value* Builder::math(MathFunction function, Values operands) {
  const Type type = operands[0]->type;
  return emit(Opcode::Math, type, std::move(operands), Attributes::of(function));
}

Value* Builder::splat(Value* value, int lanes) {
  return lanes == 1 ? value : emit(Opcode::Splat, value->type.with_lanes(lanes), {value});
}

Value* Builder::address(std::shared_ptr<const Allocation> allocation) {
  return emit(Opcode::Address, Type::pointer(), {}, {.allocation = std::move(allocation)});
}

Value* Builder::offset(Value* pointer, Operand bytes) {
  Value* distance = bytes.value ? convert(bytes.value, DType::Int64) : int64(bytes.number);
  return emit(Opcode::Offset, pointer->type, {pointer, distance});
}

Access Builder::access(Value* pointer, std::vector<Axis> axes, Value* value) {
  return {pointer, uint32(0), std::move(axes), value};
}

void Builder::check(Value* condition, FaultKind kind, const Values& report) {
  if (condition->is(1)) return;
  Values operands{condition, uint32(0)};
  operands.insert(operands.end(), report.begin(), report.end());
  append(Opcode::Check, std::move(operands), Attributes::of(kind));
}

Op* Builder::open(Opcode opcode, Values operands, Hint hint) {
  Op* op = append(opcode, std::move(operands), Attributes::of(hint));
  if (opcode == Opcode::Loop)
    for (const Value* initial : op->operands) function_.add_parameter(op->body(), initial->type);
  return op;
}

void Builder::close(Op& op) {
  if (op.exits.empty()) append(Opcode::Unreachable);
}

void Builder::exit(Op& target, Values results) {
  for (size_t index = 0; index < results.size(); ++index) {
    const Range given = results[index]->range;
    if (target.exits.empty()) function_.add_result(target, results[index]->type)->range = given;
    Range& range = target.results.at(index)->range;
    range = hull(range, given);
  }
  Op* op = append(Opcode::Exit, std::move(results));
  op->target = &target;
  target.exits.push_back(op);
}

void Builder::when(Value* condition, const std::function<void()>& then, Hint hint) {
  const auto nothing = [] { return Values{}; };
  branch(condition, [&] { return then(), Values{}; }, nothing, hint);
}

Values Builder::branch(Value* condition, const std::function<Values()>& then,
                       const std::function<Values()>& otherwise, Hint hint) {
  // The op stays even for a constant condition, so that the caller can go on building after it.
  Op* op = open(Opcode::If, {condition}, hint);
  for (Region* arm : op->regions) {
    inside(*arm, [&] {
      Values results = arm == op->regions[0] ? then() : otherwise();
      if (!is_terminated()) exit(*op, std::move(results));
    });
  }
  close(*op);
  return op->results;
}

void Builder::exit_if(Value* condition, Op& target, const Values& results) {
  when(condition, [&] { exit(target, results); });
}

Values Builder::loop(Values initial, const std::function<Values(Op&, const Values&)>& body,
                     Hint hint) {
  Op* op = open(Opcode::Loop, std::move(initial), hint);
  inside(op->body(), [&] {
    Values next = body(*op, op->body().parameters);
    if (!is_terminated()) repeat(std::move(next));
  });
  close(*op);
  return op->results;
}

void Builder::count(Operand first, Operand end, const std::function<void(Value*)>& body) {
  const auto [start, stop] = pair_up(first, end);
  const auto iterate = [&](Op& op, const Values& counter) {
    exit_if(le(stop, counter[0]), op);
    Value* index = assume(counter[0], start, std::max(stop->range.high - 1, start->range.low));
    body(index);
    return is_terminated() ? Values{} : Values{add(index, 1)};
  };
  loop({start}, iterate, Hint::KeepRolled);
}

Variable::Variable(Builder& builder, Value* initial)
    : builder_(&builder), type_(initial->type),
      storage_(std::make_shared<Allocation>(Allocation{Allocation::Space::Stack, type_.bytes()})) {
  set(initial);
}

Variable::Variable(Builder& builder, Value* initial, Value* address)
    : builder_(&builder), type_(initial->type), address_(address) {
  set(initial);
}

} // namespace ws::ir
