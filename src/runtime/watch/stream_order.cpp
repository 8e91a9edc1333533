#include "runtime/watch/stream_order.h"

#include "runtime/stream.h"

#include <algorithm>

namespace ws::runtime {
namespace {

template <typename Clock> void advance(Clock& clock, const Clock& other) {
  for (const auto& [queue, number] : other) clock[queue] = std::max(clock[queue], number);
}

} // namespace

StreamOrder& StreamOrder::of_cpu() {
  // Never destroyed: streams may outlive static destructors.
  static auto* const order = new StreamOrder;
  return *order;
}

StreamOrder::Queue& StreamOrder::queue_of(Handle stream) {
  thread_local char own_default_stream = 0;
  if (reinterpret_cast<uintptr_t>(stream) == Stream::per_thread) stream = &own_default_stream;
  return queues_.try_emplace(stream, Queue{++count_}).first->second;
}

StreamOrder::Work StreamOrder::submit(Handle stream) {
  const std::scoped_lock lock(mutex_);
  is_in_use_ = true;
  Queue& queue = queue_of(stream);
  return {queue.id, queue.clock[queue.id] = ++count_};
}

bool StreamOrder::is_known(const Clock& clock, const Work& work) const {
  const auto found = clock.find(work.queue);
  return work.number <= all_finished_ || (found != clock.end() && work.number <= found->second);
}

bool StreamOrder::follows(Handle stream, const Work& earlier) {
  const std::scoped_lock lock(mutex_);
  return is_known(host_, earlier) || is_known(queue_of(stream).clock, earlier);
}

bool StreamOrder::is_finished(const Work& work) {
  const std::scoped_lock lock(mutex_);
  return is_known(host_, work);
}

void StreamOrder::record(Handle event, Handle stream) {
  note_work(stream);
  if_in_use([&] { events_[event] = stream ? queue_of(stream).clock : Clock(); });
}

void StreamOrder::wait(Handle event, Handle stream) {
  note_work(stream);
  if (stream) if_in_use([&] { advance(queue_of(stream).clock, events_[event]); });
}

void StreamOrder::finish_stream(Handle stream) {
  if_in_use([&] {
    if (stream) return advance(host_, queue_of(stream).clock);
    all_finished_ = count_;
    // Nothing is left to be ordered.
    host_.clear();
    queues_.clear();
    events_.clear();
    is_in_use_ = false;
  });
}

void StreamOrder::finish_event(Handle event) {
  if_in_use([&] { advance(host_, events_[event]); });
}

void StreamOrder::forget(Handle handle) {
  if_in_use([&] {
    queues_.erase(handle);
    events_.erase(handle);
  });
}

} // namespace ws::runtime
