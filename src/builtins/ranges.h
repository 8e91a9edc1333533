// Python's `range`, as a value.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

/// It counts in int64, whatever the type of its elements.
struct Range {
  ir::Value* start;
  ir::Value* stop;
  ir::Value* step;
  ScalarType type;

  /// How many elements it has, up to the largest int64.
  ir::Value* length(ir::Builder& b) const;
};

Value make_range(const Context& context, const Arguments& arguments);
std::optional<Range> as_range(const Value& value);

} // namespace ws::builtins
