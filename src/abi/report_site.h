// The places where a kernel prints or fails, as the compiler records them and a launch reads them.
#pragma once

#include "types/dtype.h"

#include <memory>
#include <variant>
#include <vector>

namespace ws {

enum class FaultKind : uint8_t {
  ArrayIndex, ///< Reports the indices, then the extents.
  TupleIndex, ///< Reports the index and the length.
  ZeroStep,
  RangeBound,
  Broadcast, ///< Reports an extent, and the one that it has to match.
  WarpMasks,
  Raise,     ///< Reports the values of its message.
  BlockSize, ///< Reports the number of threads needed. It is raised before the launch.
  Length,    ///< Reports a number of elements or bytes, and the one that is needed.
  Contiguity,
  Recursion, ///< Reports the limit.
  Overlap,
  NoneValue,
  // A derivative would be wrong past these two, so a GPU always checks them.
  SavedValues,
  Meeting,
};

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

struct ReportSite {
  FaultKind kind;
  std::string where; ///< Its line and call chain, as a traceback shows them.
  std::shared_ptr<const Message> message;
  std::vector<DType> value_types = {};
};

} // namespace ws
