#include "runtime/stream.h"

#include "support/text.h"

namespace ws::runtime {
namespace {

/// CUDA's other name for the default stream.
constexpr uintptr_t legacy = 1;

} // namespace

Stream::Stream(Device& device, uintptr_t handle, std::shared_ptr<void> owner)
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    : device_(&device), handle_(reinterpret_cast<Handle>(handle == legacy ? 0 : handle)),
      owner_(std::move(owner)) {}

Stream Stream::create(Device& device) {
  const std::shared_ptr<void> owner(device.create_stream(),
                                    [&device](Handle stream) { device.destroy_stream(stream); });
  return {device, reinterpret_cast<uintptr_t>(owner.get()), owner};
}

uintptr_t Stream::protocol_handle() const {
  const bool is_cuda = device_->properties().kind == DeviceKind::Cuda;
  return !handle_ && is_cuda ? legacy : reinterpret_cast<uintptr_t>(handle_);
}

void Stream::follow(const Stream& other) const {
  if (is_same_queue(other)) return;
  // A graph cannot depend on work outside it, nor the reverse. The default stream is never in one.
  const bool is_captured = is_capturing();
  if (is_captured == other.is_capturing() && !(is_captured && (is_default() || other.is_default())))
    Event(other).hold_up(*this);
}

void Event::record(const Stream& stream) {
  require_same_device(stream, device_, "the event");
  device_.record(handle_, stream.handle());
  is_recorded_ = true;
}

void Event::hold_up(const Stream& stream) const {
  if (stream.device().properties().kind == device_.properties().kind)
    stream.device().wait(handle_, stream.handle());
  else synchronize();
}

double Event::milliseconds_until(const Event& end) const {
  if (&device_ != &end.device_) throw std::invalid_argument("the events are on different devices");
  for (const Event* event : {this, &end}) {
    if (!event->has_timing_ || !event->is_recorded_)
      throw std::invalid_argument("both events must have been made with timing, and recorded");
    event->synchronize();
  }
  return device_.milliseconds_between(handle_, end.handle_);
}

void require_same_device(const Stream& stream, const Device& device, std::string_view what) {
  if (&stream.device() != &device)
    throw std::invalid_argument(concat("the stream is on ", stream.device().label(), ", but ", what,
                                       " is on ", device.label()));
}

} // namespace ws::runtime
