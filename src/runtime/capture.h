#pragma once

#include "runtime/stream.h"

#include <atomic>
#include <thread>

namespace ws::runtime {

/// The capture of a graph, which we know of because a buffer was used in it. No driver says which
/// streams are being captured. It is forgotten with its buffers, since its stream may then go too.
class Capture {
public:
  /// Null unless the stream is being captured.
  static std::shared_ptr<Capture> of(const Stream& stream);
  static bool is_any_open();
  /// The stream that this thread has been capturing on the device, if any.
  static std::optional<Stream> of_this_thread(const Device& device);

  explicit Capture(Stream stream) : stream_(std::move(stream)) {}

  bool is_open();

private:
  Stream stream_;
  std::thread::id thread_ = std::this_thread::get_id();
  std::atomic<bool> has_ended_ = false;
};

} // namespace ws::runtime
