#pragma once

#include "runtime/device.h"

#include <atomic>
#include <map>
#include <mutex>

namespace ws::runtime {

/// The order that a GPU would promise to work on the CPU's streams, which really runs at once. It
/// costs nothing until some work has been submitted.
class StreamOrder {
public:
  /// A launch or a copy.
  struct Work {
    uint64_t queue = 0; ///< Unlike a stream's handle, it is never used again.
    uint64_t number = 0;
  };

  static StreamOrder& of_cpu();

  /// The stream is not the default one.
  Work submit(Handle stream);
  /// Whether what is next submitted to the stream comes after that.
  bool follows(Handle stream, const Work& earlier);
  /// Whether whatever is next submitted to any stream does.
  bool is_finished(const Work& work);

  /// Any work on the default stream comes after all earlier work, and before all later.
  void note_work(Handle stream) {
    if (!stream) finish_stream(stream);
  }
  void record(Handle event, Handle stream);
  void wait(Handle event, Handle stream);
  /// The host has waited for it, or has been told that it is done.
  void finish_stream(Handle stream);
  void finish_event(Handle event);
  /// Of a stream or an event.
  void forget(Handle handle);

private:
  /// For each queue, the number of its last work that is known to be past.
  using Clock = std::map<uint64_t, uint64_t>;

  struct Queue {
    uint64_t id;
    Clock clock = {};
  };

  template <typename Change> void if_in_use(const Change& change) {
    if (!is_in_use_.load(std::memory_order_relaxed)) return;
    const std::scoped_lock lock(mutex_);
    change();
  }
  Queue& queue_of(Handle stream);
  bool is_known(const Clock& clock, const Work& work) const;

  std::atomic<bool> is_in_use_ = false;
  std::mutex mutex_;
  uint64_t count_ = 0;
  uint64_t all_finished_ = 0; ///< Up to this number.
  Clock host_;
  std::map<Handle, Queue> queues_;
  std::map<Handle, Clock> events_;
};

} // namespace ws::runtime
