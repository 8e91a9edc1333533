#include "frontend/steps.h"

#include "frontend/function_lowering.h"

namespace ws::frontend {
namespace {

using Kind = Shown::Kind;

Shown show_all(ir::Builder& b, Shown whole, const std::vector<Value>& elements,
               ir::Values& operands) {
  for (const Value& element : elements) whole.elements.push_back(show(b, element, operands));
  return whole;
}

} // namespace

Shown show(ir::Builder& b, const Value& value, ir::Values& operands) {
  if (const auto* number = value.as<builtins::Scalar>()) {
    const DType own = number->value->type.dtype;
    const DType held = is_half(own) ? DType::Float32 : own;
    operands.push_back(b.convert(number->value, held));
    if (number->imag) operands.push_back(number->imag);
    return {.kind = Kind::Number, .type = {number->type.dtype}, .held = held};
  }
  if (const auto* array = value.as<builtins::Array>()) {
    for (ir::Value* part : array->parts()) operands.push_back(part);
    return {.kind = Kind::Array,
            .type = array->element(),
            .rank = static_cast<int>(array->extents.size()),
            .is_writable = array->writable};
  }
  if (const auto* tuple = value.as<builtins::Tuple>())
    return show_all(b, {.kind = Kind::Tuple, .type = {.composite = tuple->named}}, tuple->elements,
                    operands);
  if (const auto* maybe = value.as<builtins::MaybeNone>()) {
    operands.push_back(maybe->is_present);
    return show_all(b, {Kind::MaybeNone}, maybe->value, operands);
  }
  if (const auto* object = value.as<builtins::Object>();
      object && object->type->composite && object->type->composite->is_time()) {
    operands.push_back(object->parts[0]);
    return {
        .kind = Kind::Number, .type = {.composite = object->type->composite}, .held = DType::Int64};
  }
  if (const auto* text = value.as_static<std::string>()) return {Kind::String, *text};
  return value.as<builtins::None>() ? Shown{} : Shown{Kind::Described, describe(value)};
}

void FunctionLowering::note_step(StepKind kind) {
  // Without sites, a Step only marks a kernel that must be typed again before it runs.
  if (!program_.steps && kind == StepKind::Breakpoint) b_.append(ir::Opcode::Step);
  if (!program_.steps || source_.is_from_library) return;
  StepSite site{kind, b_.location};
  ir::Values operands;
  for (size_t slot = 0; slot < names_.size() && kind != StepKind::Enter; ++slot)
    if (variables_[slot] && !variables_[slot]->as<builtins::Unusable>())
      site.variables.emplace_back(names_[slot], show(b_, *variables_[slot], operands));
  site.words = operands.size();
  b_.append(ir::Opcode::Step, std::move(operands), {.imm = std::ssize(*program_.steps)});
  program_.steps->push_back(std::move(site));
}

} // namespace ws::frontend
