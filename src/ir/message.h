#pragma once

#include "types/dtype.h"

#include <variant>
#include <vector>

namespace ws::ir {

/// What a Print prints, or the text of a raised exception.
struct Message {
  /// Text, or a place for the op's next value; for a complex dtype, its next two.
  std::vector<std::variant<std::string, DType>> pieces = {};
  /// Numba prints floats with six decimals, and Python with as many digits as they need.
  bool has_fixed_decimals = false;
  std::string exception_name = {};
  /// The binding's number for the exception's class, which means nothing to another process.
  int64_t exception = 0;
};

} // namespace ws::ir
