// Going through all the elements of an array by one index.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// `array.flat`.
Object flat_view(const Array& array);

} // namespace ws::builtins
