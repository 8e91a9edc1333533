#include "runtime/gpu/gpu_device.h"

#include "types/text.h"

#include <vector>

#include <memory>

namespace ws::runtime {
namespace {

/// What the pool may keep at a synchronisation. More would be missed by other allocators.
constexpr uint64_t pool_reserve_bytes = uint64_t{256} << 20;

/// The struct's layout changes between releases of ROCm, but it always holds this text.
std::string amd_architecture(const Driver& driver, int index) {
  std::string properties(8192, '\0');
  driver.check(driver.get_properties(properties.data(), index), "reading a device's properties");
  const size_t start = std::min(properties.rfind("gfx"), properties.size());
  return properties.substr(start, properties.find_first_of(std::string(":\0", 2), start) - start);
}

} // namespace

/// Makes the device current. It also lets the thread allocate, load and poll while a graph is being
/// captured, which by default would spoil the capture.
class GpuDevice::Scope {
public:
  explicit Scope(GpuDevice& device)
      : driver_(device.driver_), capture_mode_(driver_.relaxed_capture) {
    if (driver_.is_inherited()) throw ForkError();
    std::call_once(device.started_, &GpuDevice::start, &device);
    constexpr std::string_view operation = "switching devices";
    if (driver_.is_cuda()) {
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

  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  ~Scope() {
    driver_.exchange_capture_mode(&capture_mode_);
    void* popped = nullptr;
    if (has_switched_ && driver_.is_cuda()) driver_.pop_context(&popped);
    else if (has_switched_) driver_.set_current_device(previous_index_);
  }

private:
  const Driver& driver_;
  int capture_mode_;
  int previous_index_ = 0;
  bool has_switched_ = false;
};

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
  has_pool_ = attribute(driver.has_pools) != 0;
}

int GpuDevice::attribute(int which) const {
  int value = 0;
  driver_.check(driver_.get_attribute(&value, which, handle_), "reading a device's attribute");
  return value;
}

void GpuDevice::start() {
  const std::string operation = "starting " + label();
  if (driver_.is_cuda())
    driver_.check(driver_.retain_primary_context(&context_, handle_), operation);
  void* pool = nullptr;
  uint64_t reserve = 0;
  // Only speed depends on this.
  if (!has_pool_ || driver_.get_pool(&pool, handle_) != 0) return;
  driver_.get_pool_attribute(pool, driver_.release_threshold, &reserve);
  reserve = std::max(reserve, pool_reserve_bytes);
  driver_.set_pool_attribute(pool, driver_.release_threshold, &reserve);
}

template <typename Call, typename... Arguments>
int GpuDevice::attempt(Call function, Arguments... arguments) {
  const Scope scope(*this);
  return function(arguments...);
}

template <typename Call, typename... Arguments>
void GpuDevice::call(std::string_view operation, Call function, Arguments... arguments) {
  if (const int status = attempt(function, arguments...))
    driver_.fail(status, concat(operation, " on ", label()));
}

template <typename Call, typename... Arguments>
void GpuDevice::release(Call function, Arguments... arguments) noexcept {
  try {
    attempt(function, arguments...);
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
    // After a fork or at exit, there is nothing left to release.
  }
}

bool GpuDevice::is_done(int status, std::string_view operation) const {
  // HIP remembers even this as an error, which the next library to ask would take for its own.
  if (status == driver_.not_ready && !driver_.is_cuda()) driver_.take_last_error();
  if (status == driver_.not_ready) return false;
  if (status != 0) driver_.fail(status, concat(operation, " on ", label()));
  return true;
}

Handle GpuDevice::load(const std::string& image, const std::string& entry) {
  std::array<char, 4096> log{};
  std::array options{Driver::error_log, Driver::error_log_bytes};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a size in a pointer's place
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  void* module = nullptr;
  const std::string operation = "loading " + entry;
  if (const int status =
          attempt(driver_.load_module, &module, image.c_str(),
                  driver_.is_cuda() ? options.size() : 0, options.data(), values.data()))
    driver_.fail(status, concat(operation, " on ", label()),
                 log[0] ? concat("\n", log.data()) : "");

  Function function;
  int static_bytes = 0;
  call(operation, driver_.get_function, &function.handle, module, entry.c_str());
  call(operation, driver_.get_function_attribute, &static_bytes, driver_.static_shared_bytes,
       function.handle);
  function.max_dynamic_shared_bytes = properties_.max_shared_bytes - static_bytes;
  // Without this, CUDA stops at 48 KiB.
  if (driver_.is_cuda())
    call(operation, driver_.set_function_attribute, function.handle,
         Driver::max_dynamic_shared_bytes, static_cast<int>(function.max_dynamic_shared_bytes));
  const std::scoped_lock lock(functions_mutex_);
  return &functions_.emplace_back(function);
}

int GpuDevice::index_of(void* address) {
  int index = 0;
  call("finding the device of a pointer", driver_.get_pointer_attribute, &index,
       Driver::pointer_device, address);
  return index;
}

MemoryInfo GpuDevice::memory_info() {
  MemoryInfo info{};
  call("reading the free memory", driver_.get_memory_info, &info.free, &info.total);
  return info;
}

void* GpuDevice::allocate(size_t bytes, MemoryKind kind, Handle stream) {
  void* memory = nullptr;
  int status = 0;
  if (kind == MemoryKind::Device)
    status = has_pool_ ? attempt(driver_.allocate_pooled, &memory, bytes, stream)
                       : attempt(driver_.allocate, &memory, bytes);
  else if (kind == MemoryKind::Managed)
    status = attempt(driver_.allocate_managed, &memory, bytes, driver_.attach_globally);
  else
    status = attempt(driver_.allocate_host, &memory, bytes,
                     driver_.allocate_portable | driver_.allocate_mapped);
  if (status != 0) driver_.fail(status, concat("allocating ", bytes, " bytes on ", label()));
  return memory;
}

void GpuDevice::free(void* memory, MemoryKind kind, Handle stream) noexcept {
  if (kind == MemoryKind::Device && has_pool_) release(driver_.free_pooled, memory, stream);
  else if (kind == MemoryKind::Device || kind == MemoryKind::Managed) release(driver_.free, memory);
  else release(driver_.free_host, memory);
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
  int status = driver_.not_capturing;
  // The default stream cannot be captured, and asking is an error while another one is.
  if (stream) call("querying a stream", driver_.get_capture_status, stream, &status);
  return status != driver_.not_capturing;
}

void GpuDevice::synchronize_stream(Handle stream) {
  call("waiting for a stream", driver_.synchronize_stream, stream);
}

void GpuDevice::synchronize() { call("waiting for all work", driver_.synchronize); }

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

void** GpuDevice::parameters(const Function& function, const LaunchShape& shape,
                             std::span<uint64_t> words) const {
  if (shape.dynamic_shared_bytes > function.max_dynamic_shared_bytes)
    throw LaunchError(concat("the launch asks for ", shape.dynamic_shared_bytes,
                             " bytes of dynamic shared memory; ", label(), " has ",
                             function.max_dynamic_shared_bytes, " left for this kernel"));
  // The driver reads as many low bytes of each word as the kernel declares.
  thread_local std::vector<void*> pointers;
  pointers.clear();
  for (uint64_t& word : words) pointers.push_back(&word);
  return pointers.data();
}

std::optional<Fault> GpuDevice::launch(Handle function, const LaunchShape& shape,
                                       std::span<uint64_t> words, Handle stream) {
  const auto& loaded = *static_cast<const Function*>(function);
  const Dim3& grid = shape.grid;
  const Dim3& block = shape.block;
  call("launching a kernel", driver_.launch, loaded.handle, grid[0], grid[1], grid[2], block[0],
       block[1], block[2], shape.dynamic_shared_bytes, stream, parameters(loaded, shape, words),
       nullptr);
  return std::nullopt;
}

std::optional<Fault> GpuDevice::launch_together(Handle function, const LaunchShape& shape,
                                                std::vector<uint64_t> words, Handle stream) {
  static constexpr uint32_t zero = 0;
  const auto give_back = [&](void* memory) { free(memory, MemoryKind::Device, stream); };
  const std::unique_ptr<void, decltype(give_back)> counter(
      allocate(sizeof zero, MemoryKind::Device, stream), give_back);
  copy(counter.get(), &zero, sizeof zero, Direction::ToDevice, stream);
  words.push_back(reinterpret_cast<uint64_t>(counter.get()));
  const auto& loaded = *static_cast<const Function*>(function);
  const Dim3& grid = shape.grid;
  const Dim3& block = shape.block;
  call("launching a kernel that syncs its grid", driver_.launch_together, loaded.handle, grid[0],
       grid[1], grid[2], block[0], block[1], block[2], shape.dynamic_shared_bytes, stream,
       parameters(loaded, shape, words));
  return std::nullopt;
}

int64_t GpuDevice::max_resident_blocks(Handle function, int64_t threads,
                                       int64_t dynamic_shared_bytes) {
  int blocks = 0;
  call("finding a kernel's occupancy", driver_.get_occupancy, &blocks,
       static_cast<const Function*>(function)->handle, threads, dynamic_shared_bytes);
  return int64_t{blocks} * properties_.multiprocessors;
}

} // namespace ws::runtime
