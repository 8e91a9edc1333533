// The memory through which a kernel prints, and through which one on a GPU reports a fault. Such a
// kernel takes its address as a last parameter.
#pragma once

#include "abi/cpu_entry.h"
#include "types/launch_shape.h"

namespace ws {

/// The host zeroes this. After it come the printed lines, each as its site's number and its values.
struct ReportHeader {
  uint64_t claimed_words; ///< May pass the capacity. The lines that do not fit are counted below.
  uint64_t lost_words;
  uint64_t lost_lines;
  uint32_t has_fault; ///< The first thread to set it fills in the rest.
  FaultRecord fault;
  Dim3 block;
};

inline constexpr int64_t max_printed_words = int64_t{4} << 20;

} // namespace ws
