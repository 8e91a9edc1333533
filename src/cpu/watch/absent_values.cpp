#include "cpu/watch/absent_values.h"

#include "abi/events.h"
#include "analysis/dependence.h"
#include "ir/warps.h"

namespace ws::cpu {
namespace {

using namespace ir;

/// Whether an If does nothing but choose its results. Then its condition is not yet used.
bool only_chooses(const Op& op) {
  const auto has_effect = [&](const Op& inner) {
    const bool leaves = inner.opcode == Opcode::Exit && inner.target != &op &&
                        inner.target->body().contains(op.parent);
    return leaves || inner.has_effect() || inner.opcode == Opcode::Loop;
  };
  return op.opcode == Opcode::If && !contains_if(op, has_effect);
}

} // namespace

AbsentValues::AbsentValues(const Function& source, Rewriter& values, Builder& builder)
    : values_(values), b_(builder),
      suspects_(analysis::dependent_values(
          source.root(), [](const Op& op) { return op.opcode == Opcode::Shuffle; },
          [](const Op& op) { return op.is_pure() || only_chooses(op); })) {}

Value* AbsentValues::mark_of(const Value* value) const {
  const auto found = marks_.find(value);
  return found == marks_.end() ? b_.uint32(0) : found->second;
}

Value* AbsentValues::either(Value* first, Value* second) const {
  return b_.select(b_.ne(first, 0), first, second);
}

Value* AbsentValues::first_mark(const Values& values) const {
  Value* mark = b_.uint32(0);
  for (const Value* value : values) mark = either(mark_of(value), mark);
  return mark;
}

Value* AbsentValues::cell_of(const Value* receiver) {
  std::shared_ptr<const Allocation>& cell = cells_[receiver];
  if (!cell)
    cell =
        std::make_shared<Allocation>(Allocation{Allocation::Space::Local, size_of(DType::UInt32)});
  return b_.address(cell);
}

void AbsentValues::hand_over(const Values& given, const Values& receivers) {
  for (size_t at = 0; at < given.size(); ++at)
    if (suspects_.contains(receivers[at])) b_.store(cell_of(receivers[at]), mark_of(given[at]));
}

void AbsentValues::receive(const Values& receivers, Value* otherwise) {
  for (const Value* receiver : receivers)
    if (suspects_.contains(receiver))
      marks_[receiver] = either(b_.load(DType::UInt32, cell_of(receiver)), otherwise);
}

Value* AbsentValues::before(const Op& op) {
  if (suspects_.empty()) return nullptr;
  if (&op == op.parent->ops.front()) receive(op.parent->parameters, b_.uint32(0));
  if (op.opcode == Opcode::Exit) hand_over(op.operands, op.target->results);
  if (op.opcode == Opcode::Loop) hand_over(op.operands, op.body().parameters);
  if (op.opcode == Opcode::Repeat) hand_over(op.operands, op.parent->parameters);

  const bool uses =
      op.opcode == Opcode::If ? !only_chooses(op) : op.has(trait::reads) || op.has_effect();
  if (!uses) return nullptr;
  Value* mark = first_mark(op.opcode == Opcode::Shuffle ? Values{op.operands[0], op.operands[2]}
                                                        : op.operands);
  return mark->is(0) ? nullptr : mark;
}

void AbsentValues::after(const Op& op, int site) {
  if (suspects_.empty() || b_.is_terminated()) return;
  if (op.is_structured())
    return receive(op.results, only_chooses(op) ? first_mark(op.operands) : b_.uint32(0));
  if (op.results.empty() || !suspects_.contains(op.result())) return;
  Value*& mark = marks_[op.result()];
  if (op.opcode == Opcode::Shuffle) mark = shuffled(op, site);
  else if (op.opcode != Opcode::Select) mark = first_mark(op.operands);
  else
    mark = either(mark_of(op.operands[0]),
                  b_.select(values_.lookup(op.operands[0]), mark_of(op.operands[1]),
                            mark_of(op.operands[2])));
}

/// Every shuffle makes the same two further calls, since lanes may meet from different lines.
Value* AbsentValues::shuffled(const Op& shuffle, int site) {
  Value* members = values_.lookup(shuffle.operands[0]);
  Value* operand = values_.lookup(shuffle.operands[2]);
  Value* present = b_.emit(Opcode::Ballot, DType::UInt32, {members, b_.boolean(true)});
  Value* carried = b_.emit(Opcode::Shuffle, DType::UInt32,
                           {members, mark_of(shuffle.operands[1]), operand}, shuffle.attributes);
  Value* lane = lane_in_warp(b_);
  Value* source =
      b_.convert(shuffle_source(b_, shuffle.imm<ShuffleMode>(), lane, operand), DType::UInt32);
  Value* reader = b_.shl(b_.convert(lane, DType::UInt32), AbsentValue::reader_shift);
  Value* own = b_.bit_or(b_.bit_or(reader, source), site << AbsentValue::site_shift);
  return b_.select(b_.eq(b_.bit_and(b_.shr(present, source), 1), 0), own, carried);
}

} // namespace ws::cpu
