// The part of GpuDevice that has to do with memory, streams and events.

#include "runtime/gpu/driver_calls.h"

namespace ws::runtime {
namespace {

/// The struct's layout changes between releases of ROCm, but it always holds this text.
std::string amd_architecture(const Driver& driver, int index) {
  std::string properties(8192, '\0');
  driver.check(driver.get_properties(properties.data(), index), "reading a device's properties");
  const size_t start = std::min(properties.rfind("gfx"), properties.size());
  return properties.substr(start, properties.find_first_of(std::string(":\0", 2), start) - start);
}

} // namespace

GpuDevice::Scope::Scope(GpuDevice& device)
    : driver_(device.driver_), capture_mode_(driver_.relaxed_capture) {
  if (driver_.is_inherited()) throw ForkError();
  constexpr std::string_view operation = "switching devices";
  if (driver_.is_cuda()) {
    std::call_once(device.started_, [&] {
      driver_.check(driver_.retain_primary_context(&device.context_, device.handle_),
                    "starting " + device.label());
    });
    void* current = nullptr;
    driver_.check(driver_.get_context(&current), operation);
    has_switched_ = current != device.context_;
    if (has_switched_) driver_.check(driver_.push_context(device.context_), operation);
  } else {
    driver_.check(driver_.get_current_device(&previous_index_), operation);
    has_switched_ = previous_index_ != device.properties_.index;
    if (has_switched_)
      driver_.check(driver_.set_current_device(device.properties_.index), operation);
  }
  driver_.exchange_capture_mode(&capture_mode_);
}

GpuDevice::Scope::~Scope() {
  driver_.exchange_capture_mode(&capture_mode_);
  void* popped = nullptr;
  if (has_switched_ && driver_.is_cuda()) driver_.pop_context(&popped);
  else if (has_switched_) driver_.set_current_device(previous_index_);
}

GpuDevice::GpuDevice(const Driver& driver, int index) : driver_(driver) {
  driver.check(driver.get_device(&handle_, index), "opening a device");
  std::array<char, 256> name{};
  driver.check(driver.get_name(name.data(), name.size() - 1, handle_), "reading a device's name");
  const int major = attribute(driver.major_version);
  const int minor = attribute(driver.minor_version);
  properties_ = {driver.kind,
                 index,
                 name.data(),
                 driver.is_cuda() ? concat("sm_", major, minor) : amd_architecture(driver, index),
                 {major, minor},
                 attribute(driver.multiprocessors),
                 attribute(driver.max_shared_bytes)};
}

int GpuDevice::attribute(int which) const {
  int value = 0;
  driver_.check(driver_.get_attribute(&value, which, handle_), "reading a device's attribute");
  return value;
}

bool GpuDevice::is_done(int status, std::string_view operation) const {
  if (status == driver_.not_ready) return driver_.forget_last_error(), false;
  if (status != 0) driver_.fail(status, concat(operation, " on ", label()));
  return true;
}

int GpuDevice::index_of(void* address) {
  int index = 0;
  call("finding the device of a pointer", driver_.get_pointer_attribute, &index,
       Driver::pointer_device, address);
  return index;
}

bool GpuDevice::is_ordinary_memory(void* address) {
  const auto has = [&](int attribute, int wanted) {
    int value = 0;
    if (attempt(driver_.get_pointer_attribute, &value, attribute, address) == 0)
      return value == wanted;
    return driver_.forget_last_error(), false;
  };
  return has(driver_.pointer_memory_type, driver_.device_memory_type) &&
         has(driver_.pointer_is_managed, 0);
}

MemoryInfo GpuDevice::memory_info() {
  MemoryInfo info{};
  call("reading the free memory", driver_.get_memory_info, &info.free, &info.total);
  return info;
}

bool GpuDevice::empty_cache(Handle stream) {
  if (is_capturing(stream)) return false;
  const std::vector<void*> unused = cache_.empty();
  for (void* memory : unused) release(driver_.free, memory);
  return !unused.empty();
}

void* GpuDevice::allocate_on_device(size_t bytes, Handle stream) {
  // A graph may be replayed on any stream, where the last user's work is not in order with it.
  void* memory = is_capturing(stream) ? nullptr : cache_.take(stream, bytes);
  if (memory) return memory;
  int status = attempt(driver_.allocate, &memory, bytes);
  if (status == driver_.out_of_memory && empty_cache(stream)) {
    driver_.forget_last_error();
    status = attempt(driver_.allocate, &memory, bytes);
  }
  if (status != 0) driver_.fail(status, concat("allocating ", bytes, " bytes on ", label()));
  cache_.add(memory, bytes);
  return memory;
}

void* GpuDevice::allocate(size_t bytes, MemoryKind kind, Handle stream) {
  if (kind == MemoryKind::Device) return allocate_on_device(bytes, stream);
  void* memory = nullptr;
  const std::string operation = concat("allocating ", bytes, " bytes");
  if (kind == MemoryKind::Managed)
    call(operation, driver_.allocate_managed, &memory, bytes, driver_.attach_globally);
  else
    call(operation, driver_.allocate_host, &memory, bytes,
         driver_.allocate_portable | driver_.allocate_mapped);
  return memory;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only on running out of memory
void GpuDevice::free(void* memory, MemoryKind kind, Handle stream) noexcept {
  if (kind != MemoryKind::Device)
    return release(kind == MemoryKind::Managed ? driver_.free : driver_.free_host, memory);
  // After a fork, another thread of the parent may have left the cache locked.
  if (driver_.is_inherited()) return;
  for (void* evicted : cache_.give_back(memory, stream)) release(driver_.free, evicted);
}

void GpuDevice::pin(void* host, size_t bytes) {
  call("pinning memory", driver_.register_host, host, bytes,
       driver_.register_portable | driver_.register_mapped);
}

void GpuDevice::unpin(void* host) noexcept { release(driver_.unregister_host, host); }

void* GpuDevice::device_address(void* host) {
  void* address = nullptr;
  call("mapping memory", driver_.map_host, &address, host, 0);
  return address;
}

void GpuDevice::copy(void* to, const void* from, size_t bytes, Direction direction, Handle stream) {
  const std::array functions{driver_.copy_to_device, driver_.copy_to_host, driver_.copy_within};
  call("copying", functions.at(static_cast<size_t>(direction)), to, from, bytes, stream);
}

Handle GpuDevice::create_stream() {
  Handle stream = nullptr;
  call("creating a stream", driver_.create_stream, &stream, driver_.blocking_stream);
  return stream;
}

void GpuDevice::destroy_stream(Handle stream) noexcept { release(driver_.destroy_stream, stream); }

bool GpuDevice::is_idle(Handle stream) {
  return is_done(attempt(driver_.query_stream, stream), "querying a stream");
}

bool GpuDevice::is_capturing(Handle stream) {
  int capture = driver_.not_capturing;
  const int status = attempt(driver_.get_capture_status, stream, &capture);
  if (status == driver_.default_stream_in_capture) return driver_.forget_last_error(), true;
  if (status != 0) driver_.fail(status, "querying a stream on " + label());
  return capture != driver_.not_capturing;
}

void GpuDevice::synchronize_stream(Handle stream) {
  const auto wait = [&] {
    return call("waiting for a stream", driver_.synchronize_stream, stream), true;
  };
  if (stream) wait();
  else unload_after(false, wait);
}

void GpuDevice::synchronize() {
  unload_after(true, [&] { return call("waiting for all work", driver_.synchronize), true; });
}

Handle GpuDevice::create_event(bool has_timing) {
  Handle event = nullptr;
  call("creating an event", driver_.create_event, &event, has_timing ? 0 : driver_.without_timing);
  return event;
}

void GpuDevice::destroy_event(Handle event) noexcept { release(driver_.destroy_event, event); }

void GpuDevice::record(Handle event, Handle stream) {
  call("recording an event", driver_.record_event, event, stream);
}

void GpuDevice::wait(Handle event, Handle stream) {
  call("making a stream wait", driver_.wait_event, stream, event, 0);
}

bool GpuDevice::has_happened(Handle event) {
  return is_done(attempt(driver_.query_event, event), "querying an event");
}

void GpuDevice::synchronize_event(Handle event) {
  call("waiting for an event", driver_.synchronize_event, event);
}

double GpuDevice::milliseconds_between(Handle start, Handle end) {
  float milliseconds = 0;
  call("timing events", driver_.get_elapsed_time, &milliseconds, start, end);
  return milliseconds;
}

} // namespace ws::runtime
