// Stands in for libcuda or, with MOCK_HIP, for libamdhip64. It cannot run GPU code. It reads each
// parameter at the size that the code declares, and runs the kernel's twin for the CPU on them.

#include "mock_gpu.h"
#include "types/cpu_abi.h"

#include <chrono>
#include <cstring>
#include <mutex>
#include <regex>
#include <string>
#include <utility>

namespace {

using mock::Point;
using mock::Stream;

#ifdef MOCK_HIP
constexpr bool is_hip = true;
#else
constexpr bool is_hip = false;
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WS_DRIVER_FUNCTION(...)
#define WS_CUDA_FUNCTION(...)
#define WS_HIP_FUNCTION(...)
#define WS_DRIVER_CONSTANT(member, cuda_name, cuda, hip_name, hip)                                 \
  [[maybe_unused]] constexpr int member = std::array{cuda, hip}[is_hip ? 1 : 0];
#define WS_CUDA_CONSTANT(member, name, value) [[maybe_unused]] constexpr int member = value;
#include "runtime/gpu/driver.def"
// NOLINTEND(bugprone-macro-parentheses)

constexpr int invalid_value = 1;
constexpr int invalid_context = 201;
constexpr int invalid_handle = 400;
constexpr int spoils_capture = 900;
constexpr int shared_limit = is_hip ? 65536 : 232448;

struct Event {
  Point point = {};
  bool is_captured = false;
  std::shared_ptr<double> milliseconds = std::make_shared<double>();
};

struct Function {
  std::vector<size_t> parameter_bytes;
  int dynamic_shared_limit = is_hip ? shared_limit : 49152;
};

struct State {
  std::mutex mutex;
  mock::Gpu gpu;
  std::map<const void*, size_t> pinned;
  std::deque<Function> functions;
  int captures = 0;
  int host_waits = 0;
  int next_status = 0;
};

State& state() {
  static auto* const instance = new State;
  return *instance;
}

mock::Gpu& gpu() { return state().gpu; }

std::array<int, mock::Gpu::devices> contexts{0, 1};
thread_local std::vector<int> current(is_hip ? 1 : 0);
thread_local int capture_mode = 0;
thread_local ws::CpuEntry twin = nullptr;

/// Runs a call that needs a context. `body` may return a status.
template <typename Body> int in_context(const Body& body) {
  const std::scoped_lock lock(state().mutex);
  if (current.empty()) return invalid_context;
  if (state().captures > 0 && capture_mode != relaxed_capture) return spoils_capture;
  if (const int status = std::exchange(state().next_status, 0)) return status;
  if constexpr (std::is_void_v<decltype(body())>) return body(), 0;
  else return body();
}

/// The same, for a call that takes a stream.
template <typename Body> int on_stream(void* handle, const Body& body) {
  return in_context([&] {
    const bool is_default = reinterpret_cast<uintptr_t>(handle) <= 2;
    Stream& stream =
        is_default ? gpu().default_stream(current.back()) : *static_cast<Stream*>(handle);
    if (stream.device != current.back()) return invalid_handle;
    if constexpr (std::is_void_v<decltype(body(stream))>) return body(stream), 0;
    else return body(stream);
  });
}

void wait_for(Point point) {
  ++state().host_waits;
  gpu().finish(point);
}

void wait_for_all() {
  ++state().host_waits;
  gpu().finish_all();
}

int status_of(Point point) {
  return point.stream && point.stream->done < point.count ? not_ready : 0;
}

bool is_pinned(const void* host) {
  const auto after = state().pinned.upper_bound(host);
  if (after == state().pinned.begin()) return false;
  const auto& [first, bytes] = *std::prev(after);
  return host < static_cast<const char*>(first) + bytes;
}

std::vector<size_t> declared_parameters(const char* image) {
  std::vector<size_t> bytes;
  std::string text = image;
  std::regex parameter(R"(\n\t\.param \.[a-z](\d+) [^;\n]*\bws_\S*_param_\d+)");
  if (is_hip) {
    // The metadata is MessagePack, and lies before the section headers.
    text.assign(image, *reinterpret_cast<const uint64_t*>(image + 0x28));
    parameter = R"(\.size([\s\S]).\.value_kind.(by_value|global_buffer))";
  }
  for (std::sregex_iterator match(text.begin(), text.end(), parameter), end; match != end; ++match)
    bytes.push_back(is_hip ? match->str(1)[0] : std::stoul(match->str(1)) / 8);
  return bytes;
}

Event& event_of(void* handle) { return *static_cast<Event*>(handle); }

} // namespace

// NOLINTBEGIN(misc-use-internal-linkage, readability-non-const-parameter)
extern "C" {

// What tests control it by.
void mock_set_twin(ws::CpuEntry entry) { twin = entry; }
void mock_fail_next(int status) { state().next_status = status; }
int mock_host_waits() { return state().host_waits; }
size_t mock_contexts_pushed() { return current.size() - (is_hip ? 1 : 0); }
void* mock_foreign_stream() { return &gpu().new_stream(0, false); }

void mock_capture(Stream* stream, bool captures) {
  stream->is_capturing = captures;
  state().captures += captures ? 1 : -1;
}

void mock_replay(Stream* stream) {
  for (const std::function<void()>& run : stream->graph) gpu().enqueue(*stream, run);
}

int mock_init(unsigned flags) { return flags == 0 ? 0 : invalid_value; }
int mock_get_version(int* version) { return *version = is_hip ? 60'342'134 : 13'000, 0; }
int mock_count_devices(int* count) { return *count = mock::Gpu::devices, 0; }
int mock_get_device(int* device, int index) { return *device = index, 0; }
int mock_get_name(char* name, int room, int /*device*/) {
  return std::strncpy(name, "Mock", room), 0;
}
int mock_synchronize() { return in_context(wait_for_all); }

int mock_get_attribute(int* value, int which, int device) {
  // The second is newer than anything, and has no pool.
  const std::map<int, int> values{{major_version, device == 0 || is_hip ? 9 : 20},
                                  {minor_version, 0},
                                  {multiprocessors, 4},
                                  {max_shared_bytes, shared_limit},
                                  {has_pools, device == 0 ? 1 : 0}};
  return *value = values.at(which), 0;
}

const char* hipGetErrorName(int status) { // NOLINT(readability-identifier-naming)
  return status == out_of_memory     ? "OUT_OF_MEMORY"
         : status == illegal_address ? "ILLEGAL_ADDRESS"
                                     : "MISUSE";
}

int mock_get_error_name(int status, const char** name) {
  return *name = hipGetErrorName(status), 0;
}
int mock_retain_primary_context(void** context, int device) {
  return *context = &contexts.at(device), 0;
}
int mock_get_context(void** context) {
  return *context = current.empty() ? nullptr : &contexts.at(current.back()), 0;
}
int mock_push_context(void* context) { return current.push_back(*static_cast<int*>(context)), 0; }
int mock_pop_context(void** context) { return mock_get_context(context), current.pop_back(), 0; }
int mock_get_current_device(int* index) { return *index = current.back(), 0; }
int mock_set_current_device(int index) { return current.back() = index, 0; }
int mock_take_last_error() { return 0; }
int mock_exchange_capture_mode(int* mode) { return std::swap(*mode, capture_mode), 0; }

int mock_get_properties(void* properties, int /*device*/) {
  constexpr std::string_view name = "gfx942:sramecc+:xnack-";
  return name.copy(static_cast<char*>(properties) + 396, name.size()), 0;
}

int mock_get_pointer_attribute(void* value, int /*which*/, void* address) {
  return in_context([&] {
    return (*static_cast<int*>(value) = gpu().device_of(address)) < 0 ? invalid_value : 0;
  });
}

int mock_get_memory_info(size_t* free, size_t* total) {
  return in_context([&] { *free = (*total = mock::Gpu::capacity) - gpu().used(); });
}

int mock_get_pool(void** /*pool*/, int /*device*/) { return 0; }
int mock_get_pool_attribute(void* /*pool*/, int /*which*/, void* /*value*/) { return 0; }
int mock_set_pool_attribute(void* /*pool*/, int /*which*/, void* /*value*/) { return 0; }

int mock_allocate_pooled(void** memory, size_t bytes, void* handle) {
  return on_stream(handle, [&](Stream& stream) {
    *memory = gpu().reserve(bytes, stream.device);
    if (*memory) gpu().enqueue(stream, [block = *memory] { gpu().commit(block); });
    return *memory ? 0 : out_of_memory;
  });
}

int mock_free_pooled(void* memory, void* handle) {
  return on_stream(handle,
                   [&](Stream& stream) { gpu().enqueue(stream, [=] { gpu().free(memory); }); });
}

int mock_allocate(void** memory, size_t bytes) {
  return in_context([&] {
    *memory = gpu().reserve(bytes, current.back());
    return *memory ? (gpu().commit(*memory), 0) : out_of_memory;
  });
}

int mock_register_host(void* host, size_t bytes, unsigned /*flags*/) {
  return in_context([&] { return state().pinned.emplace(host, bytes).second ? 0 : invalid_value; });
}

int mock_unregister_host(void* host) {
  return in_context([&] { state().pinned.erase(host); });
}

int mock_allocate_host(void** memory, size_t bytes, unsigned flags) {
  if (bytes > mock::Gpu::capacity) return out_of_memory;
  return mock_register_host(*memory = std::malloc(bytes), bytes, flags);
}

int mock_free_host(void* memory) {
  return in_context([&] {
    wait_for_all();
    state().pinned.erase(memory);
    std::free(memory);
  });
}

int mock_allocate_managed(void** memory, size_t bytes, unsigned flags) {
  return flags == attach_globally ? mock_allocate_host(memory, bytes, 0) : invalid_value;
}

int mock_free(void* memory) {
  if (gpu().device_of(memory) < 0) return mock_free_host(memory);
  return in_context([&] { wait_for_all(), gpu().free(memory); });
}

int mock_map_host(void** address, void* host, unsigned /*flags*/) {
  return in_context([&] { return *address = host, is_pinned(host) ? 0 : invalid_value; });
}

int mock_copy_within(void* to, const void* from, size_t bytes, void* handle) {
  return on_stream(handle, [&](Stream& stream) {
    gpu().enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  });
}

/// Memory that is not pinned is read at once,
int mock_copy_to_device(void* to, const void* from, size_t bytes, void* handle) {
  if (is_pinned(from)) return mock_copy_within(to, from, bytes, handle);
  return on_stream(handle, [&](Stream& stream) {
    const std::string staged(static_cast<const char*>(from), bytes);
    gpu().enqueue(stream, [=] { staged.copy(static_cast<char*>(to), bytes); });
  });
}

/// and written before the call returns.
int mock_copy_to_host(void* to, const void* from, size_t bytes, void* handle) {
  const int status = mock_copy_within(to, from, bytes, handle);
  if (status != 0 || is_pinned(to)) return status;
  return on_stream(handle, [](Stream& stream) { wait_for(stream.end()); });
}

int mock_create_stream(void** stream, unsigned flags) {
  return in_context([&] { *stream = &gpu().new_stream(current.back(), flags == blocking_stream); });
}

/// Its work still runs, but the handle is no longer any device's.
int mock_destroy_stream(void* handle) {
  return on_stream(handle, [](Stream& stream) { gpu().finish(stream.end()), stream.device = -1; });
}

int mock_query_stream(void* handle) {
  return on_stream(handle, [](Stream& stream) { return status_of(stream.end()); });
}

int mock_synchronize_stream(void* handle) {
  return on_stream(handle, [](Stream& stream) {
    return stream.is_capturing ? spoils_capture : (wait_for(stream.end()), 0);
  });
}

int mock_get_capture_status(void* handle, int* status) {
  return on_stream(handle, [&](Stream& stream) { *status = stream.is_capturing ? 1 : 0; });
}

int mock_create_event(void** event, unsigned /*flags*/) {
  return in_context([&] { *event = new Event; });
}
int mock_destroy_event(void* event) {
  return in_context([&] { delete &event_of(event); });
}

int mock_record_event(void* event, void* handle) {
  return on_stream(handle, [&](Stream& stream) {
    gpu().enqueue(stream, [time = event_of(event).milliseconds] {
      using namespace std::chrono;
      *time = duration<double, std::milli>(steady_clock::now().time_since_epoch()).count();
    });
    event_of(event).point = stream.end();
    event_of(event).is_captured = stream.is_capturing;
  });
}

int mock_wait_event(void* handle, void* event, unsigned /*flags*/) {
  return on_stream(handle, [&](Stream& stream) {
    if (stream.is_capturing != event_of(event).is_captured) return spoils_capture;
    return gpu().enqueue(stream, [] {}, event_of(event).point), 0;
  });
}

int mock_query_event(void* event) {
  return in_context([&] {
    return event_of(event).is_captured ? spoils_capture : status_of(event_of(event).point);
  });
}

int mock_synchronize_event(void* event) {
  return in_context([&] { wait_for(event_of(event).point); });
}

int mock_get_elapsed_time(float* time, void* start, void* end) {
  return in_context([&] {
    *time = static_cast<float>(*event_of(end).milliseconds - *event_of(start).milliseconds);
    return std::max(status_of(event_of(start).point), status_of(event_of(end).point));
  });
}

int mock_load_module(void** module, const void* image, unsigned /*count*/, int* /*options*/,
                     void** /*values*/) {
  return in_context([&] {
    *module = &state().functions.emplace_back(
        Function{declared_parameters(static_cast<const char*>(image))});
  });
}

int mock_get_function(void** function, void* module, const char* /*name*/) {
  return *function = module, 0;
}
int mock_get_function_attribute(int* value, int /*which*/, void* /*function*/) {
  return *value = 0, 0;
}

int mock_set_function_attribute(void* function, int /*which*/, int value) {
  static_cast<Function*>(function)->dynamic_shared_limit = value;
  return value <= shared_limit ? 0 : invalid_value;
}

int mock_launch(void* handle, unsigned x, unsigned y, unsigned z, unsigned /*block_x*/,
                unsigned /*block_y*/, unsigned /*block_z*/, unsigned shared_bytes, void* queue,
                void** parameters, void** /*extra*/) {
  const Function& function = *static_cast<Function*>(handle);
  if (std::cmp_greater(shared_bytes, function.dynamic_shared_limit)) return invalid_value;
  std::vector<uint64_t> words(function.parameter_bytes.size());
  for (size_t at = 0; at < words.size(); ++at)
    std::memcpy(&words[at], parameters[at], function.parameter_bytes[at]);

  const auto sizes = std::bit_cast<std::array<int32_t, 4>>(std::array{x, y, z, shared_bytes});
  const auto run = [words, sizes, entry = twin] {
    alignas(ws::scratch_alignment) static std::array<char, size_t{64} << 20> scratch;
    ws::FaultRecord fault{};
    ws::CpuContext context{nullptr, INT64_MAX, {}};
    for (int32_t row = 0; entry && row < sizes[1] * sizes[2]; ++row)
      entry(words.data(), scratch.data(), &fault, sizes[0], sizes[1], sizes[2], 0, sizes[0],
            row % sizes[1], row / sizes[1], sizes[3], &context);
  };
  return on_stream(queue, [&](Stream& stream) { gpu().enqueue(stream, run); });
}

int mock_get_occupancy(int* blocks, void* /*handle*/, int threads, size_t /*shared_bytes*/) {
  *blocks = 2048 / threads;
  return 0;
}

/// A twin would take the last parameter for something else, so none runs.
int mock_launch_together(void* handle, unsigned /*x*/, unsigned /*y*/, unsigned /*z*/,
                         unsigned /*block_x*/, unsigned /*block_y*/, unsigned /*block_z*/,
                         unsigned /*shared_bytes*/, void* queue, void** parameters) {
  const size_t last = static_cast<Function*>(handle)->parameter_bytes.size() - 1;
  const uint32_t* counter = *static_cast<uint32_t**>(parameters[last]);
  return on_stream(queue, [&](Stream& stream) {
    gpu().enqueue(stream, [counter] {
      if (*counter != 0) std::abort();
    });
  });
}

// Each under the names of both vendors.
#define WS_CUDA_FUNCTION(member, symbol, ...)                                                      \
  [[gnu::alias("mock_" #member)]] int symbol(__VA_ARGS__);
#define WS_HIP_FUNCTION(...) WS_CUDA_FUNCTION(__VA_ARGS__)
#define WS_DRIVER_FUNCTION(member, cuda, hip, ...)                                                 \
  WS_CUDA_FUNCTION(member, cuda, __VA_ARGS__) WS_CUDA_FUNCTION(member, hip, __VA_ARGS__)
#define WS_DRIVER_CONSTANT(...)
#define WS_CUDA_CONSTANT(...)
#include "runtime/gpu/driver.def"

} // extern "C"
// NOLINTEND(misc-use-internal-linkage, readability-non-const-parameter)
