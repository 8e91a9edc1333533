#include "frontend/materialize.h"

#include "builtins/builtin.h"
#include "builtins/composites.h"
#include "builtins/subscripts.h"
#include "builtins/views.h"

namespace ws::frontend {
namespace {

builtins::Scalar python_value(const Context& context, const Number& number) {
  if (const auto* truth = std::get_if<bool>(&number.value)) return context.python_bool(*truth);
  if (const auto* real = std::get_if<double>(&number.value)) return context.python_float(*real);
  if (const auto* z = std::get_if<std::complex<double>>(&number.value))
    return context.python_complex(z->real(), z->imag());
  return context.python_int(std::get<Int128>(number.value));
}

builtins::Scalar number_value(const Context& context, const Number& number) {
  const builtins::Scalar python = python_value(context, number);
  return number.dtype ? context.cast(python, {*number.dtype}) : python;
}

} // namespace

builtins::Array array_argument(const Context& context, const ArgumentType& argument,
                               const std::function<ir::Value*(ir::Type)>& next_word) {
  builtins::Array array{
      argument.dtype,    argument.writable, next_word(ir::Type::pointer()), {}, {},
      argument.composite};
  for (int axis = 0; axis < argument.rank; ++axis)
    array.extents.push_back(context.b.assume(next_word(DType::Int64), 0, max_array_size));
  for (int axis = 0; axis < argument.rank; ++axis) {
    ir::Value* stride = next_word(DType::Int64);
    array.strides.push_back(
        argument.has_unit_stride(axis) ? context.b.int64(array.element().bytes()) : stride);
  }
  return array;
}

Value materialize(const Context& context, const Captured& captured) {
  if (const auto* number = std::get_if<Number>(&captured)) return number_value(context, *number);
  if (const auto* array = std::get_if<ConstantArray>(&captured))
    return builtins::row_major_array(context.b, array->element, context.b.address(array->memory),
                                     array->shape);
  if (const auto* hidden = std::get_if<HiddenArgument>(&captured))
    return array_argument(
        context, hidden->type, [&, word = hidden->first_word](ir::Type type) mutable {
          return context.b.emit(ir::Opcode::CapturedWord, type, {}, {.imm = word++});
        });
  if (const auto* subscript = std::get_if<Subscript>(&captured))
    return load_item(context, materialize(context, subscript->operands[0]),
                     materialize(context, subscript->operands[1]));
  if (const auto* elements = std::get_if<std::vector<Captured>>(&captured)) {
    builtins::Tuple tuple;
    for (const Captured& element : *elements)
      tuple.elements.push_back(materialize(context, element));
    return tuple;
  }
  if (const auto* typed = std::get_if<Typed>(&captured)) {
    const std::vector<Value> parts = elements_of(materialize(context, typed->parts));
    if (!typed->type) return builtins::Slice{parts};
    return typed->type->is_tuple() ? builtins::Tuple{parts, typed->type}
                                   : wrap_number(*typed->type, *parts[0].as<builtins::Scalar>());
  }
  const auto& value = std::get<Value>(captured);
  const auto* builtin = value.as_static<const builtins::Builtin*>();
  using Form = builtins::Builtin::Form;
  if (builtin && ((*builtin)->form == Form::Variable || (*builtin)->form == Form::Template))
    return (*builtin)->expand(context, {});
  return usable(context, value);
}

Value usable(const Context& context, Value value) {
  if (const auto* unusable = value.as<builtins::Unusable>())
    context.fail(unusable->problem, unusable->remedy);
  return value;
}

} // namespace ws::frontend
