#include "runtime/capture.h"

#include <mutex>
#include <vector>

namespace ws::runtime {
namespace {

struct Known {
  std::mutex mutex;
  std::vector<std::weak_ptr<Capture>> captures;
};

/// Never destroyed: buffers may outlive static destructors.
Known& known() {
  static auto* const instance = new Known;
  return *instance;
}

std::vector<std::shared_ptr<Capture>> open_captures() {
  // Dropping a stream may run Python code, so none is dropped under the lock.
  std::vector<std::shared_ptr<Capture>> all;
  {
    const std::scoped_lock lock(known().mutex);
    std::erase_if(known().captures, [](const auto& capture) { return capture.expired(); });
    for (const std::weak_ptr<Capture>& capture : known().captures) all.push_back(capture.lock());
  }
  std::erase_if(all, [](const auto& capture) { return !capture || !capture->is_open(); });
  return all;
}

} // namespace

std::shared_ptr<Capture> Capture::of(const Stream& stream) {
  if (stream.is_default() || !stream.is_capturing()) return nullptr;
  for (const std::shared_ptr<Capture>& capture : open_captures())
    if (capture->stream_.handle() == stream.handle()) return capture;
  auto capture = std::make_shared<Capture>(stream);
  const std::scoped_lock lock(known().mutex);
  known().captures.push_back(capture);
  return capture;
}

bool Capture::is_any_open() { return !open_captures().empty(); }

std::optional<Stream> Capture::of_this_thread(const Device& device) {
  for (const std::shared_ptr<Capture>& capture : open_captures())
    if (capture->thread_ == std::this_thread::get_id() && &capture->stream_.device() == &device)
      return capture->stream_;
  return std::nullopt;
}

bool Capture::is_open() {
  if (!has_ended_ && !stream_.is_capturing()) has_ended_ = true;
  return !has_ended_;
}

} // namespace ws::runtime
