// What a kernel that was typed for a debugger tells it.
#pragma once

#include <cstdint>

namespace ws {

enum class StepKind : uint8_t {
  Enter,      ///< A function is called. It gives no variables.
  Line,       ///< A statement, or a loop's test, is about to run.
  Breakpoint, ///< `breakpoint()` is called.
  Return,
};

/// Such a kernel's last argument points at one.
struct StepReceiver {
  /// `words` has the parts of the function's variables.
  void (*receive)(StepReceiver* self, int32_t site, int64_t block, int64_t thread,
                  const uint64_t* words);
  /// The thread tests this after each call, and faults if it is 0.
  uint32_t goes_on = 1;
};

} // namespace ws
