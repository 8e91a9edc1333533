#pragma once

#include "abi/events.h"
#include "runtime/watch/footprint.h"
#include "runtime/watch/stream_order.h"

#include <memory>

namespace ws::runtime {

/// What one site of a launch, or one end of a copy, does.
struct StreamAccess {
  StreamOrder::Work work;
  EventKind kind; ///< Load, Store or Atomic.
  std::shared_ptr<void> description;
};

struct StreamRace {
  std::shared_ptr<const StreamAccess> earlier;
  uintptr_t address;
};

/// The accesses to one buffer that a GPU might not yet have made. Of those of one kind to one byte,
/// each stream keeps its last, since whatever follows that follows the others too.
class PendingAccesses {
public:
  /// Adds an access of the work that was last submitted to `stream`. Gives a race for each earlier
  /// access that it has any with.
  std::vector<StreamRace> add(const std::shared_ptr<const StreamAccess>& access,
                              const std::vector<Span>& spans, Handle stream);

private:
  struct Piece {
    uintptr_t end;
    std::shared_ptr<const StreamAccess> access;
  };

  struct Layer {
    StreamOrder::Work last;
    std::map<uintptr_t, Piece> pieces; ///< By their first bytes.

    void overwrite(Span span, const std::shared_ptr<const StreamAccess>& access);
    void find_races(Span span, Handle stream, std::vector<StreamRace>& races) const;
  };

  std::map<std::pair<uint64_t, EventKind>, Layer> layers_; ///< By queue and kind.
};

} // namespace ws::runtime
