#include "builtins/composites.h"

#include "builtins/times.h"
#include "builtins/vectors.h"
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
  return make_vector(context, type, arguments);
}

} // namespace ws::builtins
