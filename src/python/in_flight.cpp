#include "python/in_flight.h"

#include "runtime/buffer.h"

#include <deque>
#include <map>

namespace ws::python {
namespace {

struct Held {
  std::unique_ptr<runtime::Event> done;
  nb::object object;
};

using Queues = std::map<std::pair<runtime::Device*, runtime::Handle>, std::deque<Held>>;

/// Never destroyed: the interpreter is gone by then.
Queues& queues() {
  static auto* const instance = new Queues;
  return *instance;
}

bool is_finished(const Held& held) {
  try {
    return held.done->has_happened();
  } catch (const runtime::DeviceError&) {
    // A device that has failed runs nothing more, and its own next call will say so.
    return true;
  }
}

} // namespace

void keep_until_done(const runtime::Stream& stream, nb::object object) {
  if (!stream.device().is_gpu() || stream.is_capturing()) return;
  Held held{std::make_unique<runtime::Event>(stream), std::move(object)};
  queues()[{&stream.device(), stream.handle()}].push_back(std::move(held));
}

void release_finished() {
  runtime::free_deferred();
  // Dropping an object can run any Python code, so that comes last.
  std::vector<Held> finished;
  for (auto at = queues().begin(); at != queues().end();) {
    std::deque<Held>& queue = at->second;
    for (; !queue.empty() && is_finished(queue.front()); queue.pop_front())
      finished.push_back(std::move(queue.front()));
    at = queue.empty() ? queues().erase(at) : std::next(at);
  }
}

} // namespace ws::python
