// What an instrumented kernel tells the code that watches it.
#pragma once

#include "types/launch_shape.h"

#include <string>
#include <vector>

namespace ws {

/// An event comes just before what it announces, but for those that end a wait.
enum class EventKind : uint8_t {
  Start,
  Declare, ///< The address of the shared or local array that is root `detail`.
  /// An address, which is 0 if out of bounds; the value of a Store; and then the indices.
  Load,
  Store,
  Atomic, ///< `detail` is whether its result is used.
  /// The address of a TempStorage that a warp starts on, as if writing, or has just read.
  ClaimStorage,
  LeaveStorage,
  Fence,         ///< `detail` is whether it reaches beyond the block.
  BarrierArrive, ///< `detail` is the same for the same barrier.
  BarrierDepart, ///< `detail` is whether it was the grid's.
  WarpArrive,    ///< The mask. `detail` is the same for calls that can meet, and 0 for `syncwarp`.
  WarpDepart,    ///< `detail` is that of its arrival.
  NegativeIndex, ///< An index that is no constant counts from the end. It gives the index.
  AbsentValue,   ///< A value from an absent lane is used. It gives an AbsentValue.
  Line,          ///< A stretch of one line's code, with `detail` float64 operations.
};

inline constexpr int max_event_sites = 1 << 16;

/// Where a shuffle read a lane that took no part in it. It is never 0.
struct AbsentValue {
  static constexpr int site_shift = 10;
  static constexpr int reader_shift = 5;

  uint32_t word;

  int site() const { return static_cast<int>(word >> site_shift); }
  int reader() const { return static_cast<int>(word >> reader_shift) % warp_size; }
  int source() const { return static_cast<int>(word) % warp_size; }
};

struct EventSite {
  EventKind kind;
  int detail = 0;
  int bytes = 0;
  int rank = 0;
  std::vector<int> roots = {}; ///< The memory that an access may be to.
  bool copies_padding = false; ///< It may rightly read what nothing wrote.
};

struct MemoryRoot {
  enum class Space : uint8_t { Argument, Shared, DynamicShared, Local };

  Space space;
  size_t word = 0; ///< Which of the launch's words is an argument's address.
  int64_t bytes = 0;
  int64_t element_bytes = 0;
  bool is_written = false;
  int granule = 8; ///< The size of its narrowest access.
};

struct EventPlan {
  std::vector<EventSite> sites;
  std::vector<MemoryRoot> roots;
  bool is_cooperative = false;
  /// A thread may learn of just some others: there is a fence, or a syncwarp of some lanes.
  bool orders_finely = false;
};

/// One warp's active lanes at one site. `values` has a row of 32 for each thing that it gives.
struct WarpEvent {
  int64_t block;
  int site;
  int warp;
  uint32_t lanes;
  const uint64_t* values;

  uint64_t value(int row, int lane) const { return values[row * warp_size + lane]; }
  int thread(int lane) const { return warp * warp_size + lane; }
};

/// An instrumented kernel's last argument points at one.
struct EventReceiver {
  void (*receive)(EventReceiver* self, int64_t block, int32_t site, int32_t warp, uint32_t lanes,
                  const uint64_t* values);
};

} // namespace ws
