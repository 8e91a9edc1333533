// A pretend GPU, as unhelpful as a real one may be: queued work runs only once something waits for
// it, and the host crashes if it touches device memory.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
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
  static constexpr size_t capacity = size_t{1} << 30;

  Gpu();

  Stream& default_stream(int device) { return streams_[device]; }
  Stream& new_stream(int device, bool follows_default);
  void enqueue(Stream& stream, std::function<void()> run, Point after = {});
  void finish(Point point);
  void finish_all();

  /// Null if there is no room. It cannot be used before `commit`.
  void* reserve(size_t bytes, int device);
  void commit(void* memory) { blocks_.at(memory).is_live = true; }
  void free(void* memory);
  size_t used() const { return used_; }
  /// -1 for host memory.
  int device_of(void* address) const;

private:
  struct Block {
    size_t bytes;
    int device;
    bool is_live = false;
  };

  void protect(int access) const;

  std::deque<Stream> streams_;
  std::map<void*, Block> blocks_;
  size_t used_ = 0;
};

} // namespace mock
