// `type` and `isinstance`, whose results are constants.

#include "builtins/builtin.h"
#include "builtins/composites.h"
#include "builtins/ranges.h"
#include "support/text.h"

#include <algorithm>
#include <map>

namespace ws::builtins {
namespace {

/// The class of a named tuple, a time or an enum's member; otherwise null.
const Composite* class_of(const Value& value) {
  if (const auto* tuple = value.as<Tuple>()) return tuple->named;
  return value.as<Scalar>() ? value.as<Scalar>()->enumeration : composite_of(value);
}

Value type_of(const Context& context, const Arguments& arguments) {
  if (const Composite* composite = class_of(arguments[0])) return Static{composite};
  if (const auto* number = arguments[0].as<Scalar>()) return Static{number->type.dtype};
  context.fail(concat("type() takes a number or a named tuple, not ", describe(arguments[0])),
               "Test it with isinstance(), or take an array's dtype.");
}

/// NumPy's letter for a number's kind, or one of our own.
char kind_of(const Value& value) {
  if (const auto* number = value.as<Scalar>()) {
    const DType dtype = number->type.dtype;
    return is_complex(dtype)    ? 'c'
           : is_float(dtype)    ? 'f'
           : is_signed(dtype)   ? 'i'
           : is_unsigned(dtype) ? 'u'
                                : 'b';
  }
  if (value.as<Array>()) return 'A';
  if (value.as<Tuple>()) return 'T';
  if (value.as<Slice>()) return ':';
  if (value.as<None>()) return 'N';
  return value.as_static<std::string>() ? 'S' : as_range(value) ? 'R' : '?';
}

bool is_instance(const Context& context, const Value& value, const Value& wanted) {
  static const std::map<std::string, std::string_view> kinds{
      {"builtins.bool", "b"},         {"builtins.int", "biu"},     {"builtins.float", "f"},
      {"builtins.complex", "c"},      {"builtins.tuple", "T"},     {"builtins.list", ""},
      {"builtins.str", "S"},          {"builtins.slice", ":"},     {"builtins.range", "R"},
      {"builtins.NoneType", "N"},     {"numpy.ndarray", "A"},      {"numpy.signedinteger", "i"},
      {"numpy.unsignedinteger", "u"}, {"numpy.integer", "iu"},     {"numpy.floating", "f"},
      {"numpy.complexfloating", "c"}, {"numpy.inexact", "fc"},     {"numpy.number", "iufc"},
      {"numpy.generic", "biufc"},     {"numbers.Integral", "biu"}, {"numbers.Real", "biuf"},
      {"numbers.Number", "biufc"}};
  if (const auto* any = wanted.as<Tuple>())
    return std::ranges::any_of(any->elements,
                               [&](const Value& one) { return is_instance(context, value, one); });
  if (const auto* dtype = wanted.as_static<DType>())
    return value.as<Scalar>() && value.as<Scalar>()->type.dtype == *dtype;
  if (const auto* composite = wanted.as_static<const Composite*>())
    return class_of(value) == *composite;
  const auto* builtin = wanted.as_static<const Builtin*>();
  const auto* host = wanted.as_static<Host>();
  const auto found = kinds.find(builtin ? concat((*builtin)->module, ".", (*builtin)->name)
                                : host  ? (*host)->qualified_name()
                                        : "");
  if (found == kinds.end())
    context.fail(
        concat("isinstance() cannot test for ", describe(wanted)),
        "Test for a type of number, for tuple or np.ndarray, or for a named tuple's class.");
  return found->second.find(kind_of(value)) != std::string_view::npos;
}

} // namespace

void add_introspection(BuiltinTable& table) {
  table.push_back({"builtins",
                   "type",
                   {"x"},
                   "The dtype of a number, or the class of a named tuple.",
                   type_of});
  table.push_back({"builtins",
                   "isinstance",
                   {"x", "classinfo"},
                   "A constant. Every integer is an `int`, and every float a `float`.",
                   [](const Context& context, const Arguments& given) {
                     return context.python_bool(is_instance(context, given[0], given[1]));
                   }});
}

} // namespace ws::builtins
