// What a kernel can say of its own derivative.

#include "builtins/builtin.h"

namespace ws::builtins {
namespace {

Value as_constant(const Context& context, Value value) {
  if (auto* tuple = std::get_if<Tuple>(&value)) {
    for (Value& element : tuple->elements) element = as_constant(context, element);
    return value;
  }
  Scalar number = context.number(value, "the argument of stop_gradient");
  for (ir::Value** part : {&number.value, &number.imag})
    if (*part && (*part)->type.is_float())
      *part =
          with_slopes(ir::Term(context.b, *part), [] { return std::vector<ir::Term>{}; }).value();
  return number;
}

} // namespace

void add_derivatives(BuiltinTable& table) {
  add_intrinsic(
      table, "stop_gradient", {"x"},
      [](const Context& context, const Arguments& given) { return as_constant(context, given[0]); },
      "`x`, a number or a tuple of them, which a derivative takes for a constant.");
}

} // namespace ws::builtins
