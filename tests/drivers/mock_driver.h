// Stands in for libcuda or, with MOCK_HIP, for libamdhip64. It runs kernels on the interpreters,
// and refuses what the vendor's documentation forbids.
#pragma once

#include "drivers/mock_gpu.h"
#include "interpreters/kernel.h"

#include <mutex>
#include <utility>

// Each function is declared under our name for it, and exported under the vendor's.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WS_CUDA_FUNCTION(member, symbol, ...)                                                      \
  [[gnu::visibility("default")]] int member(__VA_ARGS__) asm(#symbol);
#define WS_HIP_FUNCTION(...) WS_CUDA_FUNCTION(__VA_ARGS__)
#define WS_CUDA_CONSTANT(member, name, value) inline constexpr int member = value;
#ifdef MOCK_HIP
#define WS_DRIVER_FUNCTION(member, cuda, hip, ...) WS_CUDA_FUNCTION(member, hip, __VA_ARGS__)
#define WS_DRIVER_CONSTANT(member, cuda_name, cuda, hip_name, hip) WS_CUDA_CONSTANT(member, , hip)
#else
#define WS_DRIVER_FUNCTION(member, cuda, hip, ...) WS_CUDA_FUNCTION(member, cuda, __VA_ARGS__)
#define WS_DRIVER_CONSTANT(member, cuda_name, cuda, hip_name, hip) WS_CUDA_CONSTANT(member, , cuda)
#endif
// NOLINTEND(bugprone-macro-parentheses)

/// For the functions by which tests control it.
#define MOCK_EXPORT extern "C" [[gnu::visibility("default")]]

namespace mock {

#include "runtime/gpu/driver.def"

#ifdef MOCK_HIP
inline constexpr bool is_hip = true;
#else
inline constexpr bool is_hip = false;
#endif

// The statuses that both vendors number alike.
inline constexpr int invalid_value = 1;
inline constexpr int invalid_context = 201;
inline constexpr int invalid_code = 218;
inline constexpr int invalid_handle = 400;
inline constexpr int not_found = 500;
inline constexpr int out_of_resources = 701;
inline constexpr int timed_out = 702;
inline constexpr int illegal_instruction = 715;
inline constexpr int misaligned_address = 716;
inline constexpr int spoils_capture = 900;

inline constexpr int multiprocessor_count = 4;
inline constexpr int threads_in_a_multiprocessor = 2048;
inline constexpr int shared_limit = is_hip ? 65536 : 232448;
inline constexpr size_t capacity = size_t{3} << 30;

struct Allocation {
  size_t bytes;
  int device;
};

struct State {
  std::mutex mutex;
  Gpu gpu;
  interpreter::Memory memory;
  std::map<const void*, Allocation> allocations; ///< Of device memory.
  size_t used_bytes = 0;
  int captures = 0;
  int host_waits = 0;
  int next_status = 0;
  int fault = 0; ///< Once a kernel has failed, every call does.
  bool is_fault_seen = false;
};

State& state();
inline Gpu& gpu() { return state().gpu; }

/// This thread's device; or -1, if it has no context.
int current_device();
/// What a call would now fail with, or 0.
int obstacle();
/// From MOCK_GPU_ARCHITECTURE: one name for all devices, or one each with commas between.
std::string architecture_of(int device);
/// An environment variable that holds a number.
uint64_t setting(const char* name, uint64_t otherwise);

/// Work that a Fault stops makes the GPU fail. Nothing runs after that.
void enqueue(Stream& stream, const std::string& what, std::function<void()> run);
void wait_for(Point point);
void wait_for_all();

template <typename Body, typename... Arguments>
int status_of(const Body& body, Arguments&... given) {
  if constexpr (std::is_void_v<decltype(body(given...))>) return body(given...), 0;
  else return body(given...);
}

/// Runs a call that needs a context. `body` may return a status.
template <typename Body> int in_context(const Body& body) {
  const std::scoped_lock lock(state().mutex);
  if (const int status = obstacle()) return status;
  const int status = status_of(body);
  return state().fault != 0 ? obstacle() : status;
}

inline Stream& stream_of(void* handle) {
  const bool is_default = reinterpret_cast<uintptr_t>(handle) <= 2;
  return is_default ? gpu().default_stream(current_device()) : *static_cast<Stream*>(handle);
}

/// The same, for a call that takes a stream.
template <typename Body> int on_stream(void* handle, const Body& body) {
  return in_context([&] {
    Stream& stream = stream_of(handle);
    if (stream.device != current_device()) return invalid_handle;
    return gpu().is_blocked_by_capture(stream) ? default_stream_in_capture
                                               : status_of(body, stream);
  });
}

} // namespace mock
