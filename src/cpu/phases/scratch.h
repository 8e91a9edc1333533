#pragma once

#include "abi/cpu_entry.h"

namespace ws::cpu {

/// Hands out the memory in which a CPU thread keeps the block that it is running.
class Scratch {
public:
  /// The margin at both ends. A vector access with one lane in a shared array may touch this much
  /// around the array, and so needs no mask.
  static constexpr int64_t margin = 512;

  /// Returns the offset.
  int64_t allocate(int64_t bytes) {
    const int64_t offset = end_;
    end_ += (bytes + scratch_alignment - 1) / scratch_alignment * scratch_alignment;
    return offset;
  }

  int64_t bytes() const { return end_ + margin; }

private:
  int64_t end_ = margin;
};

} // namespace ws::cpu
