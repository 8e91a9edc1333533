// Streams, events and the capture of graphs.

#include "drivers/mock_driver.h"

#include <chrono>

namespace mock {
namespace {

struct Event {
  Point point = {};
  bool is_captured = false;
  std::shared_ptr<double> milliseconds = std::make_shared<double>();
};

Event& event_of(void* handle) { return *static_cast<Event*>(handle); }

int progress_of(Point point) { return gpu().poll(point) ? 0 : not_ready; }

} // namespace

/// Like PyTorch's side streams, it does not take turns with the default one.
MOCK_EXPORT void* mock_foreign_stream() { return &gpu().new_stream(0, false); }

MOCK_EXPORT void mock_capture(Stream* stream, bool captures) {
  if (captures) stream->graph.clear();
  stream->is_capturing = captures;
  state().captures += captures ? 1 : -1;
}

MOCK_EXPORT void mock_replay(Stream* stream) {
  for (const std::function<void()>& run : stream->graph) gpu().enqueue(*stream, run);
}

int create_stream(void** stream, unsigned flags) {
  return in_context(
      [&] { *stream = &gpu().new_stream(current_device(), flags == blocking_stream); });
}

/// Its work still runs, but the handle is no longer any device's.
int destroy_stream(void* handle) {
  return on_stream(handle, [](Stream& stream) { gpu().finish(stream.end()), stream.device = -1; });
}

int query_stream(void* handle) {
  return on_stream(handle, [](Stream& stream) {
    return stream.is_capturing ? spoils_capture : progress_of(stream.end());
  });
}

int synchronize_stream(void* handle) {
  return on_stream(handle, [](Stream& stream) {
    return stream.is_capturing ? spoils_capture : (wait_for(stream.end()), 0);
  });
}

int get_capture_status(void* handle, int* status) {
  return on_stream(handle, [&](Stream& stream) { *status = stream.is_capturing ? 1 : 0; });
}

int create_event(void** event, unsigned /*flags*/) {
  return in_context([&] { *event = new Event; });
}

int destroy_event(void* event) {
  return in_context([&] { delete &event_of(event); });
}

int record_event(void* event, void* handle) {
  return on_stream(handle, [&](Stream& stream) {
    gpu().enqueue(stream, [time = event_of(event).milliseconds] {
      using namespace std::chrono;
      *time = duration<double, std::milli>(steady_clock::now().time_since_epoch()).count();
    });
    event_of(event).point = stream.end();
    event_of(event).is_captured = stream.is_capturing;
  });
}

int wait_event(void* handle, void* event, unsigned /*flags*/) {
  return on_stream(handle, [&](Stream& stream) {
    if (stream.is_capturing != event_of(event).is_captured) return spoils_capture;
    return gpu().enqueue(stream, [] {}, event_of(event).point), 0;
  });
}

int query_event(void* event) {
  return in_context([&] {
    return event_of(event).is_captured ? spoils_capture : progress_of(event_of(event).point);
  });
}

int synchronize_event(void* event) {
  return in_context([&] {
    return event_of(event).is_captured ? spoils_capture : (wait_for(event_of(event).point), 0);
  });
}

int get_elapsed_time(float* time, void* start, void* end) {
  return in_context([&] {
    *time = static_cast<float>(*event_of(end).milliseconds - *event_of(start).milliseconds);
    return std::max(progress_of(event_of(start).point), progress_of(event_of(end).point));
  });
}

} // namespace mock
