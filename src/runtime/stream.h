#pragma once

#include "runtime/device.h"

#include <memory>

namespace ws::runtime {

/// A queue of work. Copies name the same queue, and keep it alive.
class Stream {
public:
  /// Both vendors' handle for the calling thread's own default stream.
  static constexpr uintptr_t per_thread = 2;

  /// The default stream.
  explicit Stream(Device& device) : device_(&device) {}
  /// Somebody else's stream, which `owner` keeps alive if it is not null.
  Stream(Device& device, uintptr_t handle, std::shared_ptr<void> owner = nullptr);
  static Stream create(Device& device);

  Device& device() const { return *device_; }
  Handle handle() const { return handle_; }
  bool is_default() const { return handle_ == nullptr; }
  /// As DLPack and the CUDA array interface spell it.
  uintptr_t protocol_handle() const;

  /// Whether work on the two is certainly in order.
  bool is_same_queue(const Stream& other) const {
    return handle_ == other.handle_ && reinterpret_cast<uintptr_t>(handle_) != per_thread;
  }
  bool is_capturing() const { return device_->is_capturing(handle_); }

  /// What is queued here from now on waits for what `other` has been given so far.
  void follow(const Stream& other) const;
  void synchronize() const { device_->synchronize_stream(handle_); }
  void copy(void* to, const void* from, size_t bytes, Direction direction) const {
    if (bytes > 0) device_->copy(to, from, bytes, direction, handle_);
  }

private:
  Device* device_;
  Handle handle_ = nullptr;
  std::shared_ptr<void> owner_;
};

/// A point in a stream.
class Event {
public:
  Event(Device& device, bool has_timing)
      : device_(device), handle_(device.create_event(has_timing)), has_timing_(has_timing) {}
  /// The point that `stream` has been given work up to.
  explicit Event(const Stream& stream) : Event(stream.device(), false) { record(stream); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { device_.destroy_event(handle_); }

  Device& device() const { return device_; }
  void record(const Stream& stream);
  /// Holds up what is queued on `stream` from now on.
  void hold_up(const Stream& stream) const;
  bool has_happened() const { return device_.has_happened(handle_); }
  void synchronize() const { device_.synchronize_event(handle_); }
  /// Waits for both.
  double milliseconds_until(const Event& end) const;

private:
  Device& device_;
  Handle handle_;
  bool has_timing_;
  bool is_recorded_ = false;
};

/// Throws std::invalid_argument unless the stream is on the device. `what` is on that device.
void require_same_device(const Stream& stream, const Device& device, std::string_view what);

} // namespace ws::runtime
