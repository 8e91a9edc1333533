#include "drivers/mock_gpu.h"

#include <algorithm>

namespace mock {
namespace {

constexpr int polls_before_running = 16;

bool is_reached(Point point) { return !point.stream || point.stream->done >= point.count; }

} // namespace

Gpu::Gpu() {
  for (int device = 0; device < devices; ++device) new_stream(device, true);
}

Stream& Gpu::new_stream(int device, bool follows_default) {
  return streams_.emplace_back(Stream{device, follows_default});
}

bool Gpu::is_blocked_by_capture(const Stream& stream) const {
  return &stream == &streams_[stream.device] &&
         std::ranges::any_of(streams_, [&](const Stream& other) {
           return other.is_capturing && other.follows_default && other.device == stream.device;
         });
}

void Gpu::enqueue(Stream& stream, std::function<void()> run, Point after) {
  if (stream.is_capturing) return stream.graph.push_back(std::move(run));
  polls_ = 0;
  Work work{std::move(run), {after}};
  Stream& legacy = default_stream(stream.device);
  if (stream.follows_default) work.after.push_back(legacy.end());
  for (Stream& other : streams_)
    if (&stream == &legacy && other.follows_default && other.device == stream.device &&
        !other.queue.empty())
      work.after.push_back(other.end());
  stream.queue.push_back(std::move(work));
}

void Gpu::finish(Point point) {
  while (!is_reached(point)) {
    const Work& work = point.stream->queue.front();
    for (const Point earlier : work.after) finish(earlier);
    work.run();
    point.stream->queue.pop_front();
    ++point.stream->done;
  }
}

void Gpu::finish_all() {
  for (Stream& stream : streams_) finish(stream.end());
}

bool Gpu::poll(Point point) {
  if (!is_reached(point) && ++polls_ > polls_before_running) finish(point);
  return is_reached(point);
}

} // namespace mock
