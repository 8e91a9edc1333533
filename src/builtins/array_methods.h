#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// The bound method of that name, if arrays have one.
std::optional<Value> array_method(const Array& array, const std::string& name);

/// `array.sum()`, or "prod", "min", "max", "any" or "all".
Scalar reduce_array(const Context& context, const Array& array, std::string_view name);
/// For Opcode::Min or Max.
Scalar extremum_of_array(const Context& context, const Array& array, ir::Opcode opcode,
                         bool propagates_nan);

using Fold = std::function<Scalar(const Scalar& total, const Scalar& element)>;
/// `total`, combined with each element in row-major order. It keeps its type.
Scalar fold_array(const Context& context, const Array& array, const Scalar& total,
                  const Fold& combine);

} // namespace ws::builtins
