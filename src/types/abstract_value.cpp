#include "types/abstract_value.h"

#include "support/text.h"
#include "types/typing_rules.h"

#include <algorithm>

namespace ws {
namespace {

/// A narrow type is above what gives way to it, and has nothing above itself.
bool gives_way(ScalarType type, DType narrow) {
  if (type.dtype == narrow || type.dtype == DType::Bool) return true;
  if (info(narrow).kind == DTypeKind::NarrowInteger)
    return type.is_weak() && is_integer(type.dtype);
  return is_integer(type.dtype) || (type.is_weak() && is_float(type.dtype));
}

} // namespace

DType canonical(DType dtype, bool x64) {
  if (x64 || bits_of(component_of(dtype)) < 64) return dtype;
  return find_dtype(info(dtype).kind, bits_of(dtype) / 2).value_or(dtype);
}

AbstractValue abstract_value_of(const ArgumentType& argument, std::span<const int64_t> shape,
                                bool x64) {
  return {{shape.begin(), shape.end()},
          {canonical(argument.dtype, x64), argument.weak ? Strength::Weak : Strength::Strong}};
}

ScalarType result_type(std::span<const ScalarType> types, bool x64) {
  const auto narrow =
      std::ranges::find_if(types, [](ScalarType type) { return is_narrow(type.dtype); });
  const TypingRules& rules = jax_rules({.x64 = true});
  ScalarType bound;
  for (const ScalarType type : types) {
    if (narrow == types.end())
      bound = rules.unify(bound, type.is_weak() ? rules.python_number(type.dtype)
                                                : ScalarType{canonical(type.dtype, x64)});
    else if (!gives_way(type, narrow->dtype))
      throw TypePromotionError(concat(to_string(type), " and ", to_string(*narrow),
                                      " have no common type. Cast one to the other"));
  }
  return narrow == types.end() ? ScalarType{canonical(bound.dtype, x64), bound.strength} : *narrow;
}

} // namespace ws
