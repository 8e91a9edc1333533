// Starts from "everything is uniform" and widens until nothing changes. Shapes speak of the active
// threads only: a loop counter stays uniform while threads drop out of the loop, and becomes
// varying only as the loop's result.

#include "analysis/uniformity.h"

#include "types/launch_shape.h"

#include <algorithm>

namespace ws::analysis {

using namespace ir;

Uniformity::Uniformity(const Function& function, Among among, Slots* slots)
    : among_(among), slots_(slots), shapes_(function.value_count()),
      divergent_(function.op_count()), loses_threads_(function.op_count()) {
  do {
    changed_ = false;
    walk(function.root(), [this](const Op& op) { analyse(op); });
  } while (changed_);
}

Shape Uniformity::shape(const Value* value) const {
  return value->is_constant() ? constant_shape(*value) : shapes_[value->id].value_or(Shape{});
}

void Uniformity::widen(const Value* value, Shape shape) {
  std::optional<Shape>& known = shapes_[value->id];
  if (known) shape = join(*known, shape);
  changed_ |= known != shape;
  known = shape;
}

void Uniformity::mark(std::vector<bool>& flags, const Op& op) {
  changed_ |= !flags[op.id];
  flags[op.id] = true;
}

void Uniformity::analyse(const Op& op) {
  switch (op.opcode) {
  case Opcode::If:
    if (!shape(op.operands[0]).is_uniform()) mark(divergent_, op);
    break;
  case Opcode::Scope: break;
  case Opcode::Loop:
  case Opcode::Repeat: {
    const Region& body = op.opcode == Opcode::Loop ? op.body() : *op.parent;
    for (size_t at = 0; at < op.operands.size(); ++at)
      widen(body.parameters[at], shape(op.operands[at]));
    break;
  }
  case Opcode::Exit: analyse_exit(op); break;
  case Opcode::Save: {
    const Shape saved = shape(op.operands[0]);
    Shape& slot = slots_->try_emplace(op.imm(), saved).first->second;
    slot = join(slot, saved);
    break;
  }
  default:
    for (const Value* result : op.results) widen(result, shape_of_result(op));
  }
}

void Uniformity::analyse_exit(const Op& exit) {
  const Op& target = *exit.target;
  bool leaves_others_behind = false;
  for (const Op* crossed = exit.enclosing(); crossed != &target; crossed = crossed->enclosing()) {
    leaves_others_behind |= is_divergent(*crossed);
    if (leaves_others_behind) mark(loses_threads_, *crossed);
  }
  if (leaves_others_behind) mark(divergent_, target);

  const bool mixes_values =
      is_divergent(target) && (target.exits.size() > 1 || may_run_repeatedly(exit));
  for (size_t at = 0; at < exit.operands.size(); ++at)
    widen(target.results[at], mixes_values ? Shape::varying() : shape(exit.operands[at]));
}

Shape Uniformity::shape_of_result(const Op& op) {
  if (op.opcode == Opcode::Restore) return (*slots_)[op.imm()];
  const bool is_warp_wide = op.opcode == Opcode::ActiveMask || op.opcode == Opcode::AllInGang ||
                            (op.opcode == Opcode::Ballot && shape(op.operands[0]).is_uniform());
  if (is_warp_wide && !among_.is_block() && among_.lanes <= warp_size) return {};
  // Gangs run at different times, so even one address may give them different values.
  if (op.has_effect() || (among_.is_block() && op.has(trait::names_thread | trait::reads)))
    return Shape::varying();

  std::vector<Shape> operands;
  operands.reserve(op.operands.size());
  for (const Value* operand : op.operands) operands.push_back(shape(operand));
  if (op.is_pure()) return result_shape(op, operands, among_.lanes);
  return std::ranges::all_of(operands, &Shape::is_uniform) ? Shape{} : Shape::varying();
}

} // namespace ws::analysis
