// The read-modify-write operations, which both vendors define alike.
#pragma once

#include "interpreters/floats.h"

#include <functional>
#include <string_view>

namespace interpreter {

/// From the old value, the operand, and what a swap expects, to the new value.
using Update = std::function<u64(u64, u64, u64)>;

/// Each goes by its name in PTX, and refuses any other.
Update integer_update(std::string_view name, Integer type);
Update float_update(std::string_view name, Format format, bool flushes);

} // namespace interpreter
