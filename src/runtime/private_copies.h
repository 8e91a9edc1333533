#pragma once

#include "abi/private_array.h"

#include <span>
#include <vector>

namespace ws::runtime {

/// One CPU thread's copies of the arrays that a launch only accumulates in. The kernel updates them
/// with no locks, and they are merged into the real arrays at the end.
class PrivateCopies {
public:
  PrivateCopies(const PrivateArrays& wanted, const uint64_t* arguments);

  int64_t bytes() const { return bytes_; }
  /// Makes the copies in `memory` if that has not been done, and gives the kernel's arguments.
  const uint64_t* arguments(void* memory);
  /// Each changed element is merged atomically, since other threads and launches may be at it too.
  void merge();

private:
  struct Copy {
    const PrivateArray* array;
    uint64_t lowest; ///< The address of the real array's first byte.
    int64_t bytes;
    int64_t offset;
  };

  std::vector<Copy> copies_;
  std::span<const uint64_t> given_;
  std::vector<uint64_t> words_;
  std::byte* memory_ = nullptr;
  int64_t bytes_ = 0;
};

} // namespace ws::runtime
