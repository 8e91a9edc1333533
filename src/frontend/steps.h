// The places at which a debugger can stop, and the variables that it then sees.
#pragma once

#include "abi/steps.h"
#include "builtins/value.h"

namespace ws::frontend {

/// How to make a Python object from the next of a Step's operands.
struct Shown {
  enum class Kind : uint8_t {
    None,
    String,
    Described, ///< `text` says what it is.
    Number,    ///< One operand of the dtype `held`, or two if it is complex.
    Array,     ///< Its address, `rank` extents and as many strides.
    Tuple,
    MaybeNone, ///< Whether it is present, and then its one element.
  };

  Kind kind = Kind::None;
  std::string text = {};
  ElementType type = {}; ///< Of a number, an array or a named tuple.
  DType held = DType::Bool;
  int rank = 0;
  bool is_writable = false;
  std::vector<Shown> elements = {};
};

struct StepSite {
  StepKind kind;
  Location location;
  std::vector<std::pair<std::string, Shown>> variables = {};
  size_t words = 0;
};

/// Adds the value's run-time parts to `operands`.
Shown show(ir::Builder& b, const builtins::Value& value, ir::Values& operands);

} // namespace ws::frontend
