#include "builtins/composites.h"

#include "builtins/times.h"
#include "support/text.h"

namespace ws::builtins {

Value wrap_number(const Composite& type, Scalar number) {
  if (type.kind == Composite::Kind::IntEnum) {
    number.enumeration = &type;
    return number;
  }
  ObjectType object{type.name};
  object.composite = &type;
  object.attribute = [&type](const ir::Values& parts, const std::string& name) {
    return type.find_field(name) ? std::optional<Value>(Scalar{parts[0], {parts[0]->type.dtype}})
                                 : std::nullopt;
  };
  return Object{std::make_shared<const ObjectType>(std::move(object)), {number.value}};
}

const Composite* composite_of(const Value& value) {
  const auto* object = value.as<Object>();
  return object ? object->type->composite : nullptr;
}

Value construct(const Context& context, const Composite& type, const Arguments& arguments) {
  if (type.is_time()) return make_time(context, type, arguments);
  if (type.kind != Composite::Kind::Vector)
    context.fail(concat("a kernel cannot call the type ", type.name),
                 "Make an array of it with local.array(shape, dtype).");
  Tuple vector{{}, &type};
  for (const Value& argument : arguments)
    for (const Value& element : elements_of(argument))
      vector.elements.emplace_back(context.cast(context.scalar(element, "an element of a vector"),
                                                {type.fields[0].type.dtype}));
  if (vector.elements.size() != type.fields.size())
    context.fail(concat(type.name, " takes ", counted(type.fields.size(), "number", "numbers"),
                        ", not ", vector.elements.size()),
                 "Give numbers or shorter vectors, with that many elements in all.");
  return vector;
}

} // namespace ws::builtins
