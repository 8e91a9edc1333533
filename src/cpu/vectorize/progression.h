#pragma once

#include "cpu/vectorize/gang.h"

namespace ws::cpu {

/// Some neighbouring lanes of a gang.
struct LaneSpan {
  int first;
  int count;
};

/// If `holds` is true at run time, the k-th lane of a span, if active, has `first + k * step`.
///
/// This reaches further than shapes do, because it may depend on a test: `i * n`, `min(i, n - 1)`,
/// `(i + 1) % n` and a widened int32 are all progressions in nearly every gang.
struct Progression {
  ir::Value* first;
  ir::Value* step; ///< int64.
  ir::Value* holds;
};

std::optional<Progression> find_progression(const Gang& gang, const ir::Value* value,
                                            LaneSpan span);

/// The first and the last number of a progression as int64, and the test that there is no wrap
/// between them.
struct Endpoints {
  ir::Value* first;
  ir::Value* last;
  ir::Value* holds;
};

Endpoints endpoints(ir::Builder& b, const Progression& progression, LaneSpan span);

/// The test that an int64 step is too small to overflow when summed over a gang.
ir::Value* is_moderate_step(ir::Builder& b, ir::Value* step);

} // namespace ws::cpu
