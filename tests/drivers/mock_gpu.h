// The streams of a pretend GPU, which is as unhelpful as a real one may be: queued work runs only
// once something waits for it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

namespace mock {

struct Stream;

/// The first `count` pieces of work on a stream.
struct Point {
  Stream* stream = nullptr;
  size_t count = 0;
};

struct Work {
  std::function<void()> run;
  std::vector<Point> after;
};

struct Stream {
  int device = 0;
  bool follows_default = true;
  bool is_capturing = false;
  size_t done = 0;
  std::deque<Work> queue = {};
  std::vector<std::function<void()>> graph = {};

  Point end() { return {this, done + queue.size()}; }
};

class Gpu {
public:
  static constexpr int devices = 2;

  Gpu();

  Stream& default_stream(int device) { return streams_[device]; }
  Stream& new_stream(int device, bool follows_default);
  /// Whether it is the default stream, and one that takes turns with it is being captured.
  bool is_blocked_by_capture(const Stream& stream) const;

  void enqueue(Stream& stream, std::function<void()> run, Point after = {});
  void finish(Point point);
  void finish_all();
  /// Whether the work is done. Asking again and again counts as waiting.
  bool poll(Point point);

private:
  std::deque<Stream> streams_;
  int polls_ = 0; ///< Since work was last queued.
};

} // namespace mock
